{#
    `elt-dbt verify` for a dimension: runs the package's data tests that apply under the settings of
    its last build.
#}
{% macro verify_dimension(report) %}
    {% set request = elt_dbt.new_request(model.config.materialized, report) %}
    {% do elt_dbt.begin_load() %}
    {% do elt_dbt.lock_tables([request.target]) %}
    {% if not load_cached_relation(this) %}
        {% do elt_dbt.refuse(request, "not_loaded") %}
    {% endif %}
    {% set built, state = elt_dbt.tested_dimension(this), elt_dbt.state_where(request, "1 = 1") %}
    {% set type1 = [] %}
    {% for column in built.type1 if "type1_columns" in (state.columns or {}).get(column.name, {}).roles %}
        {% do type1.append(column) %}
    {% endfor %}
    {% set rules = {
        "unique_surrogate_key": true,
        "unique_natural_key": true,
        "continuous_versions": built.is_versioned,
        "only_highest_version_is_latest": built.is_versioned,
        "type1_columns_agree": type1 and type1 == built.type1,
        "first_version_is_backdated": state.is_backdated,
    } %}
    {% for rule, applies in rules.items() if applies %}
        {% set key = [built.surrogate] if rule == "unique_surrogate_key" else built.key %}
        {% do elt_dbt.find_damage(report, rule, elt_dbt["test_" ~ rule](this), key) %}
    {% endfor %}
    {% if state.has_unknown_member and elt_dbt.fetch_rows(elt_dbt.test_has_unknown_member(this)) %}
        {% do report.problems.append({"check": "has_unknown_member"}) %}
    {% endif %}
{% endmacro %}
