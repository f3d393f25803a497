{#
    The tables that hold a history's values. Every service table of the history, the diff, the log
    and the stage is found by its name, whichever feature created it. docs/guides/privacy.md lists
    the kinds of table, and tests/project/test_inventory.py fails if that list misses one.
#}
{#
    `site`: a table or SELECT in which an erasure looks for rows.
    - role: history, diff, log, stage, source, or kept for a backup table.
    - table: its relation, or none for a SELECT.
    - rows: the SQL for it in a FROM clause.
    - alias: the qualifier for its columns.
    - columns: all its columns.
    - has_source_names: whether the columns are named as in the source, and not as in the history.
#}
{% macro new_site(role, table, columns) %}
    {% set fields = {
        "role": role,
        "table": table,
        "rows": table,
        "alias": table and elt_dbt.bare_name(table),
        "columns": columns,
        "has_source_names": role in ["stage", "source"],
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}

{# The history, its log, its diff table and its stage, by role, whether or not they exist. #}
{% macro main_tables(request) %}
    {% set tables = {"history": request.target} %}
    {% for role in ["log", "diff"] %}
        {% do tables.update({role: elt_dbt.companion(request.target, "_" ~ role)}) %}
    {% endfor %}
    {% if (config.get("meta") or {}).get("elt_staged") and model.sources | length == 1 %}
        {% do tables.update(stage=source(*model.sources[0]).incorporate(type="table")) %}
    {% endif %}
    {{ return(tables) }}
{% endmacro %}

{#
    The sites of an erasure: the main tables that exist and belong to the package, then their backup
    tables.
#}
{% macro erasure_sites(request) %}
    {% set sites, marks = [], {"diff": "indicator", "log": "_elt_changed_at"} %}
    {% set tables = elt_dbt.main_tables(request) %}
    {% for role, table in tables.items() %}
        {% set cached = load_cached_relation(table) %}
        {% set columns = (
            elt_dbt.table_columns([table], [cached])[0]
            if cached and cached.is_table
            else []
        ) %}
        {% set site = elt_dbt.new_site(role, table, columns) %}
        {% set mark = marks.get(role, "valid_from") %}
        {% if (elt_dbt.landing_of(columns) if role == "stage" else elt_dbt.own_sql(site, mark)) %}
            {% do sites.append(site) %}
        {% endif %}
    {% endfor %}
    {% for each in elt_dbt.tables_beside(request) if each.purpose not in [none, "lock", "blank"] and not each.is_half_made %}
        {% set columns = elt_dbt.select_columns("select * from " ~ each.table) %}
        {% do sites.append(
            elt_dbt.new_site(
                "kept", each.table, columns, has_source_names=each.serves == "stage"
            )
        ) %}
    {% endfor %}
    {{ return(sites) }}
{% endmacro %}

{#
    Lists each `table` in the schemas of the main tables. A service table also has a `purpose` and,
    in `serves`, the role of its main table. It `is_half_made` if it is a new stage or a rebuilt
    table that was never swapped in.
#}
{% macro tables_beside(request) %}
    {% set found, prefixes, tables = [], {}, elt_dbt.main_tables(request) %}
    {% for role, table in tables.items() %}
        {% do prefixes.update({elt_dbt.service_table(table, "").identifier: role}) %}
    {% endfor %}
    {% for beside in tables.values() | unique(true, "schema") if elt_dbt.find_name(beside.schema, elt_dbt.schema_names(beside.database)) %}
        {% for name in list_relations_without_caching(beside.without_identifier()) | map(
            attribute="name"
        ) | sort %}
            {% set each = {
                "table": beside.incorporate(path={"identifier": name}),
                "purpose": none,
            } %}
            {% for prefix, role in prefixes.items() if name.lower().startswith(prefix) %}
                {% set purpose = name.lower().removeprefix(prefix) %}
                {% do each.update(
                    serves=role,
                    purpose=purpose,
                    is_half_made=purpose.startswith(("new_", "next_")),
                ) %}
            {% endfor %}
            {% do found.append(each) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{#
    The tables that killed loads and plans have left behind, and that an erasure drops. `scratch` is
    the part of a plan's table names that identifies this history.
#}
{% macro leftover_tables(request, scratch) %}
    {% set found, pattern = [], "(?i)(_elt_)+plan_[0-9a-f]{14}_" ~ scratch %}
    {% for each in elt_dbt.tables_beside(request) if each.is_half_made or modules.re.match(pattern, each.table.identifier) %}
        {% do found.append(each.table) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# The SQL for one of our own columns, or none if the site lacks it. #}
{% macro own_sql(site, name) %}
    {% set has_it = name in site.columns | map(attribute="name") | map("lower") %}
    {{ return(site.alias ~ "." ~ name if has_it else none) }}
{% endmacro %}

{# For each of the history's columns, the names that it may have in a site, the likeliest first. #}
{% macro known_names(request, plan) %}
    {% set rows = elt_dbt.audit_rows([request.target], {"in_effect": none, "taken_back": none})[
        0
    ] %}
    {% set renamed, former, names = (config.get("meta") or {}).get("elt_renamed") or {}, {}, {} %}
    {% for row in rows %}
        {% for name, record in (row.state.columns or {}).items() if record.was %}
            {% do former.setdefault(name, record.was) %}
        {% endfor %}
    {% endfor %}
    {% for old, new in renamed.items() %} {% do former.setdefault(new, old) %} {% endfor %}
    {% for column in plan.columns %}
        {% set all = elt_dbt.later_names(column.name, former) + elt_dbt.later_names(
            column.name, renamed
        ) %}
        {% do names.update({column.name: all | unique(true) | list}) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{#
    Maps each of the history's columns to the site's column that holds its values. That column's
    name is `quoted` with the site's alias, and `bare` without it.
#}
{% macro holders_in(site, names) %}
    {% set own = site.columns | map(attribute="name") | list %}
    {% if site.has_source_names %}
        {% set own = elt_dbt.stored_names(own, elt_dbt.reserved_names()) %}
    {% endif %}
    {% set holders, present = {}, elt_dbt.pair_names(names | list, own) %}
    {% for name, spellings in names.items() %}
        {% for found in ([present[name]] if name in present else []) + spellings[1:] %}
            {% set found = elt_dbt.find_name(found, own) %}
            {% if found and name not in holders %}
                {% set column = site.columns[own.index(found)] %}
                {% set quoted = site.alias ~ "." ~ column.quoted %}
                {% do holders.update({name: dict(column, quoted=quoted, bare=column.quoted)}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(holders) }}
{% endmacro %}
