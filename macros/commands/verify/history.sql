{# `elt-dbt verify`: adds to `report.problems` whatever is wrong with this history. #}
{% macro verify_history(report) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.begin_load() %}
    {% do elt_dbt.lock_table(request.target) %}
    {% set stored, plan, loads = elt_dbt.read_history(request) %}
    {% do elt_dbt.verify_versions(report, stored, plan) %}
    {% if not loads %} {{ return(none) }}
    {% elif stored.last.load_mode == "events" %}
        {% do elt_dbt.verify_feed(request, stored, plan, loads) %}
    {% else %} {% do elt_dbt.verify_counts(request, stored, plan, loads) %}
    {% endif %}
{% endmacro %}

{% macro verify_versions(report, stored, plan) %}
    {% set is_sound = "valid_from < valid_to and valid_to <= " ~ elt_dbt.open_end() %}
    {% set unsound = elt_dbt.versions_where_sql(
        stored, plan, "case when " ~ is_sound ~ " then 0 else 1 end = 1"
    ) %}
    {% do elt_dbt.find_damage(report, "ranges", unsound, plan.key or plan.columns[:3]) %}
    {% if not plan.key %} {{ return(none) }} {% endif %}
    {% set open_rows = elt_dbt.versions_where_sql(
        stored, plan, "valid_to = " ~ elt_dbt.open_end()
    ) %}
    {% do elt_dbt.find_damage(report, "open_rows", open_rows, plan.key, least=2) %}
    {# Under an earlier key, this one need not have been unique. #}
    {% set since = stored.last.key_since if stored.last %}
    {% set is_recent = " and valid_to > " ~ elt_dbt.time_literal(elt_dbt.parse_time(since)) if since %}
    {% set versions = "(" ~ elt_dbt.versions_where_sql(stored, plan, is_sound ~ is_recent) ~ ")" %}
    {% do elt_dbt.find_damage(
        report, "overlaps", elt_dbt.overlaps_sql(versions, plan.key), plan.key
    ) %}
{% endmacro %}

{% macro find_damage(report, check, rows, key, least=1) %}
    {% set found = elt_dbt.first_keys("(" ~ rows ~ ")", key, 10, least) %}
    {% if found.total %} {% do report.problems.append(dict(found, check=check)) %} {% endif %}
{% endmacro %}

{# A feed's history must be what its log gives, and the log what the loads brought. #}
{% macro verify_feed(request, stored, plan, loads) %}
    {% if not stored.tables.log %}
        {% do elt_dbt.refuse(request, "log_gone", stored.relations.log.identifier) %}
    {% endif %}
    {% set changes = elt_dbt.logged_changes_sql(stored, plan, "_elt_replaced_in is null") %}
    {% set derived = elt_dbt.derive_versions(request, plan, changes)[0] %}
    {% set columns = plan.columns + [
        elt_dbt.own_column("valid_from", "timestamp"),
        elt_dbt.own_column("valid_to", "timestamp"),
    ] %}
    {% set sides = [
        elt_dbt.versions_where_sql(stored, plan, "1 = 1"),
        "select {} from {} where _elt_deleted = 0".format(
            elt_dbt.column_list(columns), derived
        ),
    ] %}
    {% set unmatched %}
        select *
        from (
            select both_sides.*, count(*) over (partition by {{ elt_dbt.grouping_of(columns) | join(", ") }}) as _elt_copies
            from ({{ sides | join(" union all ") }}) as both_sides
        ) as counted
        where _elt_copies <> 2
    {% endset %}
    {% do elt_dbt.find_damage(request.report, "log", unmatched, plan.key) %}
    {% do elt_dbt.verify_logged(request.report, stored.relations.log, loads) %}
{% endmacro %}
