{#
    Finds the keys that are on at least `least` rows. Returns their `total` and the first few as
    `examples`.
#}
{% macro first_keys(rows, identity, most, least=1) %}
    {% set text = elt_dbt.standard_type("text") %}
    {% set select %}
        select *
        from (
            select
                {% for column in identity -%}
                    min({{ elt_dbt.cast_exactly(column.quoted, column.type, text) }}) as part_{{ loop.index }},
                {% endfor -%}
                count(*) as copies,
                count(*) over () as total,
                row_number() over (order by {{ elt_dbt.grouping_of(identity) | join(", ") }}) as place
            from {{ rows }} as candidates
            group by {{ elt_dbt.grouping_of(identity) | join(", ") }}
            having count(*) > {{ least - 1 }}
        ) as repeated
        where place <= {{ most }}
        order by place
    {% endset %}
    {% set found, examples = elt_dbt.fetch_rows(select), [] %}
    {% for row in found %}
        {% set key, words = {}, [] %}
        {% for column in identity %}
            {% set name, value = (column.source or column).name, row["part_" ~ loop.index] %}
            {% do key.update({name: value}) %}
            {% do words.append(
                name ~ " = " ~ ("NULL" if value is none else value | truncate(80, true))
            ) %}
        {% endfor %}
        {% do examples.append({"key": key, "words": words | join(", "), "copies": row.copies}) %}
    {% endfor %}
    {{ return({"total": found[0].total | int if found else 0, "examples": examples}) }}
{% endmacro %}

{% macro some_of(examples, total) %}
    {% set more = total - examples | length %}
    {{ return(examples | join("; ") ~ ("; and {:,} more".format(more) if more)) }}
{% endmacro %}
