{% test unique_surrogate_key(model) %}
    {% set key = elt_dbt.tested_dimension(model).surrogate.quoted %}
    select {{ key }}
    from {{ model }}
    group by {{ key }}
    having count(*) > 1 or {{ key }} is null
{% endtest %}

{% test unique_natural_key(model) %}
    {% set built = elt_dbt.tested_dimension(model) %}
    select *
    from
        (
            select
                members.*,
                count(*) over (
                    partition by {{ built.identity }} {{ ", version" if built.is_versioned }}
                ) as _elt_copies
            from {{ built.members }} as members
        ) as counted
    where _elt_copies > 1
{% endtest %}

{% test continuous_versions(model) %}
    {% set built = elt_dbt.tested_dimension(model) %}
    {% set in_order = "over (partition by " ~ built.identity ~ " order by version)" %}
    select *
    from
        (
            select
                members.*,
                row_number() {{ in_order }} as _elt_place,
                coalesce(
                    lead(valid_from) {{ in_order }}, {{ elt_dbt.open_end() }}
                ) as _elt_next_from
            from {{ built.members }} as members
        ) as ordered
    where
        case
            when version = _elt_place and valid_from < valid_to and valid_to = _elt_next_from
            then 0
            else 1
        end
        = 1
{% endtest %}

{% test only_highest_version_is_latest(model) %}
    {% set built = elt_dbt.tested_dimension(model) %}
    select *
    from
        (
            select
                members.*,
                row_number() over (
                    partition by {{ built.identity }} order by version desc
                ) as _elt_place
            from {{ built.members }} as members
        ) as ordered
    where
        is_latest is null
        or is_latest <> {{ elt_dbt.flag_sql("case when _elt_place = 1 then 1 else 0 end") }}
{% endtest %}

{% test type1_columns_agree(model) %}
    {% set built = elt_dbt.tested_dimension(model) %}
    {% if built.columns and not built.type1 %}
        {% do exceptions.raise_compiler_error(
            "This test needs elt_type1_columns, and " ~ model ~ " has none."
        ) %}
    {% endif %}
    select earlier.*
    from {{ built.members }} as earlier
    inner join
        {{ built.members }} as latest
        on {{ elt_dbt.rows_agree(built.key, "earlier", "latest", joining=true) }}
    where
        latest.valid_to = {{ elt_dbt.open_end() }}
        and not ({{ elt_dbt.rows_agree(built.type1, "earlier", "latest") }})
{% endtest %}

{% test has_unknown_member(model) %}
    select count(*) as unknown_members
    from {{ model }}
    where {{ elt_dbt.tested_dimension(model).surrogate.quoted }} = {{ elt_dbt.unknown_key() }}
    having count(*) <> 1
{% endtest %}

{% test first_version_is_backdated(model) %}
    {% set erased = elt_dbt.tested_dimension(model).erased %}
    select *
    from {{ model }}
    where
        version = 1 and valid_from > {{ elt_dbt.beginning_of_time() }}
        {% if erased %} and {{ erased.quoted }} is null {% endif %}
{% endtest %}

{% test latest_rows_equal(model, other) %}
    {% set built = elt_dbt.tested_dimension(model) %}
    {% set described = elt_dbt.describe_other(built, other, as_dimension=true) %}
    {% set shared = elt_dbt.shared_columns(built, described) %}
    {% set ours = elt_dbt.present_rows_sql(model, built, shared) %}
    {% set theirs = elt_dbt.present_rows_sql(other, described, shared) %}
    {% for left, right in [(ours, theirs), (theirs, ours)] %}
        {% set is_same = elt_dbt.rows_agree(shared, "one", "another", joining=true) %}
        {% set match = elt_dbt.match_in("(" ~ right ~ ")", "another", is_same) %}
        select {{ loop.index }} as _elt_side, one.*
        from ({{ left }}) as one {{ match.join }}
        where not {{ match.found }} {{ "union all" if not loop.last }}
    {% endfor %}
{% endtest %}

{% test covers_history(model, history) %}
    {% set built = elt_dbt.tested_dimension(model) %}
    {% set described = elt_dbt.describe_other(built, history) %}
    {% set shared = elt_dbt.shared_columns(built, described) | reject("in", built.type1) | list %}
    {# Several members may share a version, as after a prune has merged theirs. #}
    {% set conditions = {
        "at_start": "{0} and {1}.valid_from <= past.valid_from and past.valid_from < {1}.valid_to",
        "at_end": "{0} and {1}.valid_from < past.valid_to and past.valid_to <= {1}.valid_to",
        "differing": "{2} and past.valid_from < {1}.valid_from and {1}.valid_to < past.valid_to and not ({0})",
    } %}
    {% set joins, passed = [], [] %}
    {% for alias, condition in conditions.items() %}
        {% set same_key = elt_dbt.rows_agree(built.key, "past", alias, joining=true) %}
        {% set holds = "{} and {}.is_deleted = {}".format(
            elt_dbt.rows_agree(shared, "past", alias, joining=true),
            alias,
            elt_dbt.flag_sql(0),
        ) %}
        {% set match = elt_dbt.match_in(
            built.members, alias, condition.format(holds, alias, same_key)
        ) %}
        {% do joins.append(match.join) %}
        select past.*
        from
            (
                {{
                    elt_dbt.shared_rows_sql(
                        history, described, shared, ["valid_from", "valid_to"]
                    )
                }}
            ) as past {{ joins | join }}
        where
            {{ (passed + [match.found if loop.last else "not " ~ match.found]) | join(" and ") }}
            {{ "union all" if not loop.last }}
            {% do passed.append(match.found) %}
    {% endfor %}
{% endtest %}

{% test keeps_surrogate_keys(model, of) %}
    {% set built = elt_dbt.tested_dimension(model) %}
    {% set pair = built.key and [built.surrogate] + built.key %}
    {% set is_same = elt_dbt.rows_agree(pair, "given", "members", joining=true) %}
    {% set match = elt_dbt.match_in(built.members, "members", is_same) %}
    select given.*
    from
        (
            {{ elt_dbt.shared_rows_sql(of, elt_dbt.describe_other(built, of), pair) }}
        ) as given {{ match.join }}
    where
        given.{{ built.surrogate.quoted }} <> {{ elt_dbt.unknown_key() }} and not {{ match.found }}
        {% if built.erased %}
            and given.{{ built.surrogate.quoted }} not in (
                select {{ built.surrogate.quoted }}
                from {{ model }}
                where {{ built.erased.quoted }} is not null
            )
        {% endif %}
{% endtest %}
