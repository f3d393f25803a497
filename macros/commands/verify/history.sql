{# `elt-dbt verify`: adds to `report.problems` whatever is wrong with this history. #}
{% macro verify_history(report) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.begin_load() %}
    {% do elt_dbt.lock_tables([request.target]) %}
    {% set stored, plan, loads = elt_dbt.read_history(request) %}
    {% do elt_dbt.verify_versions(report, stored, plan) %}
    {% set loads = elt_dbt.reflected_loads(loads) %}
    {% set spells = elt_dbt.feed_spells(loads) %}
    {% set others = loads | rejectattr("load_mode", "eq", "events") | list %}
    {% if others %}
        {% do elt_dbt.verify_counts(request, stored, plan, others, spells) %}
    {% endif %}
    {% for spell in spells %}
        {% if spell.next %} {% do elt_dbt.verify_ended_spell(request, stored, spell) %}
        {% else %} {% do elt_dbt.verify_present_spell(request, stored, plan, spell) %}
        {% endif %}
    {% endfor %}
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
    {# The current key may not have been unique while another key was in use. #}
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
