{# One load, with the hooks and grants that dbt expects. commands/plan.sql is the dry run. #}
{% macro materialize(name, outcome=none) %}
    {% set request = dict(elt_dbt.new_request(name), outcome=outcome) %}
    {% set unchanged = var("_elt_unchanged", {}).get(model.name) %}
    {% if unchanged %} {{ return(elt_dbt.finish_unchanged(request, unchanged)) }} {% endif %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {% do elt_dbt.begin_load() %}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}

    {% set request = request.materialization.configure(request) %}
    {% set lock = elt_dbt.take_lock(request) %}
    {% set request, stored, plan, result = elt_dbt.prepare_load(request) %}
    {% if plan %} {% do elt_dbt.write_load(request, stored, plan, result, lock) %} {% endif %}
    {% set result = elt_dbt.with_contract_warnings(request, stored, plan, result) %}
    {#
        With a lock table the rows are already committed, so report them before a later step can
        fail.
    #}
    {% if lock %} {% do elt_dbt.announce(request, result) %} {% endif %}

    {% set relations = elt_dbt.finish_tables(request, stored, plan) %}

    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {% do elt_dbt.commit_load() %}
    {% if not lock %} {% do elt_dbt.announce(request, result) %} {% endif %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}

    {# The lock table goes into dbt's cache too, since a later model may look for it. #}
    {{ return({"relations": relations + ([lock.table] if lock and lock.token else [])}) }}
{% endmacro %}

{# The same load, called by the runner outside dbt build. A backfill does this for each file. #}
{% macro load_directly(report) %}
    {% for relation in elt_dbt.materialize(model.config.materialized, report).relations %}
        {% do adapter.cache_added(relation) %}
    {% endfor %}
{% endmacro %}

{# Applies grants, indexes and persist_docs. Returns the tables of this model that now exist. #}
{% macro finish_tables(request, stored, plan) %}
    {% set relations, table = [], request.target %}
    {% for role, relation in stored.relations.items() if request.materialization.owns_tables and (plan or stored.tables[role]) %}
        {% do apply_grants(
            relation, config.get("grants"), should_revoke=stored.tables[role] != []
        ) %}
        {% do relations.append(relation) %}
    {% endfor %}
    {% if table not in relations %} {{ return(relations) }} {% endif %}
    {% if not stored.tables.target %} {% do create_indexes(table) %} {% endif %}
    {% set indexes = plan and plan.layouts.target.design.indexes %}
    {% if indexes %} {% do elt_dbt.index_table(table, indexes) %} {% endif %}
    {% do persist_docs(table, model) %}
    {{ return(relations) }}
{% endmacro %}
