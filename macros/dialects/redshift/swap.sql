{# policies.sql says why the old table may have to stay. #}
{% macro redshift__swap_tables(relation, successor) %}
    {% set kept = (
        none
        if elt_dbt.redshift_sees_policies()
        else elt_dbt.redshift_kept_tables(relation)[1]
    ) %}
    {{ return(elt_dbt.redshift_swap_writes(relation, successor, kept)) }}
{% endmacro %}

{#
    The writes of a swap, for one transaction. Views are bound to the old table, so they are
    recreated.
#}
{% macro redshift_swap_writes(relation, successor, kept=none) %}
    {% set views, statements = elt_dbt.redshift_dependent_views(relation), [] %}
    {% for view in views | reverse %}
        {% do statements.append("drop view " ~ view.path) %}
    {% endfor %}
    {% if kept %}
        {% do statements.append(
            "alter table " ~ relation ~ " rename to " ~ elt_dbt.bare_name(kept)
        ) %}
    {% else %} {% do statements.append("drop table " ~ relation) %}
    {% endif %}
    {% do statements.append(
        "alter table " ~ successor ~ " rename to " ~ elt_dbt.bare_name(relation)
    ) %}
    {% do statements.extend(
        elt_dbt.redshift_grants(relation, relation.schema, relation.identifier)
    ) %}
    {% for view in views %}
        {% do statements.append(
            "create view " ~ view.path ~ " as " ~ view.definition.rstrip("; ")
        ) %}
        {% do statements.extend(elt_dbt.redshift_grants(view.path, view.nspname, view.relname)) %}
        {% if view.owner_name %}
            {% do statements.append(
                "alter table "
                ~ view.path
                ~ " owner to "
                ~ elt_dbt.quote_name(view.owner_name)
            ) %}
        {% endif %}
    {% endfor %}
    {% set writes = [] %}
    {% for sql in statements %} {% do writes.append({"sql": sql}) %} {% endfor %}
    {{ return(writes) }}
{% endmacro %}

{#
    The views that depend on a table, directly or not. Each comes after all the views that it reads.
#}
{% macro redshift_dependent_views(relation) %}
    {% set views, level = {}, [elt_dbt.redshift_oid_sql(relation)] %}
    {% for _ in range(100) if level %}
        {% set select %}
            select distinct
                cast(v.oid as bigint) as id, nspname, relname, pg_get_viewdef(v.oid) as definition,
                nullif(pg_get_userbyid(relowner), current_user) as owner_name
            from pg_depend
            inner join pg_rewrite on pg_rewrite.oid = objid
            inner join pg_class as v on v.oid = ev_class and v.oid <> refobjid
            inner join pg_namespace on pg_namespace.oid = relnamespace
            where refobjid in ({{ level | join(", ") }})
        {% endset %}
        {% do level.clear() %}
        {% for view in elt_dbt.fetch_rows(select) %}
            {% do views.pop(view.id, none) %}
            {% do views.update(
                {
                    view.id: dict(
                        view,
                        path=elt_dbt.quote_name(view.nspname)
                        ~ "."
                        ~ elt_dbt.quote_name(view.relname),
                    )
                }
            ) %}
            {% do level.append(view.id) %}
        {% endfor %}
    {% endfor %}
    {{ return(views.values() | list) }}
{% endmacro %}

{% macro redshift_grants(path, schema, name) %}
    {% set select %}
        select privilege_type, identity_name, identity_type, admin_option
        from svv_relation_privileges
        where lower(namespace_name) = lower({{ elt_dbt.text_literal(schema) }})
            and lower(relation_name) = lower({{ elt_dbt.text_literal(name) }})
    {% endset %}
    {% set grants = [] %}
    {% for row in elt_dbt.fetch_rows(select) %}
        {% set grantee = {"public": "public", "user": "{}"}.get(
            row.identity_type, row.identity_type ~ " {}"
        ) %}
        {% do grants.append("grant {} on {} to {}{}".format(row.privilege_type, path, grantee.format(elt_dbt.quote_name(row.identity_name)), " with grant option" if row.admin_option)) %}
    {% endfor %}
    {{ return(grants) }}
{% endmacro %}
