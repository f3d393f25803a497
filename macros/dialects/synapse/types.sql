{% macro synapse__warehouse_facts() %}
    {#
        Synapse has no IS DISTINCT FROM, and an OR prevents a hash join, so no compared form is ever
        NULL.
    #}
    {{
        return(
            {
                "text": "nvarchar(max)",
                "float": "float",
                "boolean": "bit",
                "timestamp": "datetime2(6)",
                "decimal": "decimal(%d,%d)",
                "max_digits": 38,
                "wide_types": ["smallint", "float", "datetime2(7)", "datetimeoffset(7)"],
                "max_name_bytes": 128,
                "name_case": "any",
                "transactional_ddl": false,
                "enforces_keys": false,
                "fetches_files": true,
                "plans_by_keys": true,
                "reads_uncommitted": true,
                "has_one_database": true,
                "refuses_constant_windows": true,
                "fixes_distribution": true,
                "fixed_snapshot_columns": true,
                "count": "count_big",
                "sortable_name": "cast({0} as nvarchar(400))",
                "earlier": "dateadd(second, -{1}, {0})",
                "later": "dateadd({1}, 1, {0})",
                "from_zone": "cast(switchoffset({0} at time zone {1}, '+00:00') as datetime2(6))",
                "first_rows": "select top {2} * from ({0}) as _elt_rows order by {1}",
                "equals_null_safely": "{0} = {1}",
                "joins_null_safely": "{0} = {1}",
            }
        )
    }}
{% endmacro %}

{% macro synapse__type_facts(name) %}
    {% set base, sizes = elt_dbt.split_type(name) %}
    {% set size, bits = sizes[0] if sizes else none, {
        "tinyint": 8,
        "smallint": 16,
        "int": 32,
        "bigint": 64,
    }.get(name) %}
    {% set text = {
        "family": "text",
        "length": size,
        "unicode": base[0] == "n",
        "padded": "var" not in base,
    } %}
    {% set facts = {
        "decimal": {"family": "decimal", "digits": size - sizes[1], "scale": sizes[1]} if sizes[1:],
        "real": {"family": "float", "digits": 6},
        "float": {"family": "float", "digits": 15},
        "bit": {"family": "boolean", "low": 0, "high": 1, "digits": 1, "scale": 0},
        "date": {"family": "date", "scale": 0},
        "time": {"family": "time", "scale": size},
        "datetime2": {"family": "timestamp", "scale": size},
        "datetimeoffset": {"family": "instant", "scale": size, "zoned": true},
        "uniqueidentifier": {"family": "uuid"},
        "varbinary": {"family": "binary", "length": size, "textless": true, "narrow": true},
    } %}
    {% set found = (
        elt_dbt.integer_facts(name, bits, signed=bits > 8)
        if bits
        else (
            text
            if base.endswith("char")
            else facts.get(base, {"family": "other", "textless": true})
        )
    ) %}
    {{
        return(
            dict(
                {"name": name, "length": elt_dbt.scalar_text_length(), "is_max": "max" in name},
                **found
            )
        )
    }}
{% endmacro %}

{% macro synapse__text_holding(old, new) %}
    {% set base, limit = ("nvarchar", 4000) if old.unicode or new.unicode else ("varchar", 8000) %}
    {% set size = [old.length or limit + 1, new.length or limit + 1] | max %}
    {{
        return(
            elt_dbt.synapse__type_facts("{}({})".format(base, size if size <= limit else "max"))
        )
    }}
{% endmacro %}

{% macro synapse__cast_exactly(value, from, to) %}
    {% if from.family == "instant" and to.family == "timestamp" %}
        {% set value = "switchoffset(" ~ value ~ ", '+00:00')" %}
    {% elif from.family in ["timestamp", "decimal"] and from.name != to.name %}
        {#
            Casts to the storage type first, since datetime and money lose digits when cast to text.
        #}
        {% set value = "cast(" ~ value ~ " as " ~ from.name ~ ")" %}
    {% elif from.padded and not to.padded %} {% set value = "rtrim(" ~ value ~ ")" %}
    {% elif to.family == "text" and from.family == "binary" %}
        {% set value = "convert(varchar(max), " ~ value ~ ", 1)" %}
    {% elif to.family == "text" and from.family == "float" %}
        {% set value = elt_dbt.float_as_text(value, from, ["cast(" ~ value ~ " as varchar(48))", "convert(varchar(48), " ~ value ~ ", 3)"]) %}
    {% endif %}
    {# A cast keeps a column's collation, and gives any other value the database's. #}
    {% set collation = to.family == "text" and (from.collation or to.collation) %}
    {{ return("cast(" ~ value ~ " as " ~ to.name ~ ")" ~ (" collate " ~ collation if collation)) }}
{% endmacro %}

{% macro synapse__exact_forms(type, source_type) %}
    {% if type.family in ["text", "binary"] %}
        {#
            Comparing bytes avoids the collation. `=` still ignores trailing zero bytes, so the
            length is compared too.
        #}
        {% set value = (
            elt_dbt.synapse_without_trailing_zeros()
            if elt_dbt.holds_numbers_as_text(type, source_type)
            else "{0}"
        ) %}
        {% set size = type.length * (2 if type.unicode else 1) if type.length else "max" %}
        {{
            return(
                [
                    "coalesce(cast({} as varbinary({})), 0x00)".format(value, size),
                    "coalesce(datalength(" ~ value ~ "), -1)",
                ]
            )
        }}
    {% endif %}
    {# In a coalesce with a plain 0, a wide decimal would lose decimal places. #}
    {% set fillers = {
        "decimal": "cast(0 as " ~ type.name ~ ")",
        "date": "'2000-01-01'",
        "time": "'00:00'",
        "timestamp": "'2000-01-01'",
        "instant": "'2000-01-01'",
        "uuid": "'00000000-0000-0000-0000-000000000000'",
    } %}
    {% set forms = elt_dbt.never_null_forms("{0}", fillers.get(type.family, "0")) %}
    {{ return(forms + (["coalesce(datepart(tzoffset, {0}), 0)"] if type.zoned else [])) }}
{% endmacro %}

{#
    A pool sorts at most 8,060 bytes per row. The first bytes give the order, and the hash tells
    longer values apart.
#}
{% macro synapse__sortable(columns) %}
    {% set found = [] %}
    {% for column in columns %}
        {% if column.type.is_max %}
            {% set bytes, length = column.forms %}
            {% set start = "cast(substring(" ~ bytes ~ ", 1, 256) as varbinary(256))" %}
            {% set hash = "cast(hashbytes('SHA2_256', " ~ bytes ~ ") as varbinary(32))" %}
            {% do found.append(dict(column, forms=[start, length, hash])) %}
        {% else %} {% do found.append(column) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# T-SQL has no regular expressions, and trims only spaces. #}
{% macro synapse_without_trailing_zeros() %}
    {% set trim = "replace(rtrim(replace({0}, '{1}', ' ')), ' ', '{1}')" %}
    {% set is_fraction = (
        "{0} like '%[0-9].[0-9]%' and {0} not like '%[^-.0-9]%' and {0} not like '%.%.%'"
    ) %}
    {{
        return(
            "case when "
            ~ is_fraction
            ~ " then "
            ~ trim.format(trim.format("{0}", "0"), ".")
            ~ " else {0} end"
        )
    }}
{% endmacro %}
