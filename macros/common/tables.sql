{# The diff or log table of a history table: orders_hist gives orders_diff. #}
{% macro companion(history, suffix) %}
    {% set stem = modules.re.sub("(?i)_hist$", "", history.identifier) %}
    {{ return(history.incorporate(path={"identifier": stem ~ suffix})) }}
{% endmacro %}

{% macro relation_of(node) %}
    {{ return(api.Relation.create(node.database, node.schema, node.alias, type="table")) }}
{% endmacro %}

{#
    An internal table that belongs to `relation`, such as its lock table. The hash keeps long names
    apart.
#}
{% macro service_table(relation, purpose) %}
    {% set name = relation.identifier | lower %}
    {% set stem = modules.re.sub("[^a-z0-9]", "_", name)[:32] ~ "_" ~ local_md5(name)[:8] %}
    {{ return(relation.incorporate(path={"identifier": "_elt_" ~ stem ~ "_" ~ purpose})) }}
{% endmacro %}

{#
    Drops the service tables whose purpose starts with `purpose`, as left by a killed run. A run
    that still uses one then fails.
#}
{% macro drop_service_tables(relation, purpose) %}
    {% set prefix = elt_dbt.service_table(relation, purpose).identifier %}
    {% for table in list_relations_without_caching(relation.without_identifier()) if table["name"].lower().startswith(prefix) %}
        {% do elt_dbt.drop_table_if_there(
            relation.incorporate(path={"identifier": table["name"]})
        ) %}
    {% endfor %}
{% endmacro %}

{# Splits a dotted name into database, schema and table. Missing parts are taken from `node`. #}
{% macro read_path(text, node) %}
    {% set parts = [node.database, node.schema] %}
    {% for quoted, bare in modules.re.findall('"((?:[^"]|"")+)"|([^."]+)', text) if quoted or bare | trim %}
        {% do parts.append(quoted.replace('""', '"') or bare | trim) %}
    {% endfor %}
    {% set given = parts[2:] %}
    {{ return(parts[: 3 - given | length] + given if 1 <= given | length <= 3 else none) }}
{% endmacro %}

{# The table at a path, as the catalog spells it. Otherwise none, and a hint at what was meant. #}
{% macro find_table(path) %}
    {% set database = elt_dbt.catalog_name(
        target.database if path[0] | lower == target.database | lower else path[0]
    ) %}
    {% set schema = elt_dbt.find_name(path[1], elt_dbt.schema_names(database)) %}
    {% if not schema %} {{ return((none, " There is no schema " ~ path[1] ~ ".")) }} {% endif %}
    {% set exactly = dict.fromkeys(["database", "schema", "identifier"], true) %}
    {% set place = api.Relation.create(database, schema, quote_policy=exactly) %}
    {% set names = list_relations_without_caching(place) | map(attribute="name") | list %}
    {% set name = elt_dbt.find_name(path[2], names) %}
    {% if name %}
        {{ return((place.incorporate(path={"identifier": name}, type="table"), "")) }}
    {% endif %}
    {% set hint = (
        " The nearest is " ~ elt_dbt.nearest_name(path[2], names) ~ "." if names else ""
    ) %}
    {{ return((none, hint)) }}
{% endmacro %}

{# The table or view at a path as dbt spells it, which may be another target's. Or none. #}
{% macro table_at(path) %}
    {% set is_elsewhere = path[0] | lower != target.database | lower %}
    {% if is_elsewhere and elt_dbt.warehouse_facts().has_one_database %}
        {{ return(none) }}
    {% endif %}
    {{ return(adapter.get_relation(*path)) }}
{% endmacro %}

{#
    Each relation from dbt's cache, or none. Call it once, since each lookup scans the whole schema.
#}
{% macro listed_relations(relations) %}
    {% set found = [] %}
    {% for relation in relations %}
        {% do found.append(load_cached_relation(relation)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
