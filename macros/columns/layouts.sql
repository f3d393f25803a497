{# For each of our tables by role, the columns that we add and the physical design. #}
{% macro table_layouts(request, stored, plan) %}
    {% set own, facts = (
        request.materialization.own_columns(request, stored),
        elt_dbt.warehouse_facts(),
    ) %}
    {% set design = elt_dbt.checked_design(request, plan, own) %}
    {% set companions = {
        "diff": {"indicator": facts.short_text.format(1), "valid_from": facts.timestamp},
        "log": {
            "_elt_changed_at": facts.timestamp,
            "_elt_deleted": "int",
            "_elt_load": "bigint",
            "_elt_replaced_in": "bigint",
        },
    } %}
    {% set layouts = {"target": {"own_columns": own, "design": design}} %}
    {% for role, types in companions.items() if role in stored.relations %}
        {% set layout = {
            "own_columns": elt_dbt.typed_columns(types),
            "design": design.get("companions", {}),
        } %}
        {% do layouts.update({role: layout}) %}
    {% endfor %}
    {{ return(layouts) }}
{% endmacro %}

{% macro typed_columns(types) %}
    {% set columns = [] %}
    {% for name, type in types.items() %}
        {% do columns.append({"name": name, "quoted": name, "type": {"name": type}}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# The dialect's design for the target. Refuses a config that the warehouse forbids. #}
{% macro checked_design(request, plan, own) %}
    {% set materialization, settings, updated = request.materialization, request.settings, [] %}
    {% set moves_the_past = settings.from_history or settings.backdate_first_version %}
    {% for column in own if column.name in ["valid_to", "is_latest", "is_deleted"] or (moves_the_past and not column.leads) %}
        {% do updated.append(column.name) %}
    {% endfor %}
    {% for column in plan.columns if "key" not in column.roles %}
        {% if materialization.overwrites or settings.from_history or "type1_columns" in column.roles %}
            {% do updated.append(column.name) %}
        {% endif %}
    {% endfor %}
    {% set spec = elt_dbt.new_spec(
        relation=request.target,
        noun=materialization.noun,
        overwrites=materialization.overwrites,
        columns=plan.columns,
        own_columns=own,
        key=plan.key,
        updated=updated,
        index_on=settings.index_on,
        renamed=settings.renamed,
        reserved=materialization.reserved,
    ) %}
    {% set design = elt_dbt.table_design(spec) %}
    {% if spec.problems %}
        {% do elt_dbt.refuse(request, "physical_design", spec.problems[0]) %}
    {% endif %}
    {{ return(design) }}
{% endmacro %}

{% macro with_alterations(request, stored, plan) %}
    {% set alterations = {} %}
    {% for role, layout in plan.layouts.items() if stored.tables[role] %}
        {% set changes = elt_dbt.table_changes(
            plan.columns, layout.own_columns, stored.tables[role], role, stored.is_blank
        ) %}
        {% for change in changes if not elt_dbt.alters_in_place(stored.relations[role], change, layout.design) %}
            {% do elt_dbt.check_rebuild(request, stored.relations[role], change) %}
            {% do change.update(rebuilds=true) %}
            {% break %}
        {% endfor %}
        {% do alterations.update({role: changes}) %}
    {% endfor %}
    {{ return(dict(plan, alterations=alterations)) }}
{% endmacro %}

{#
    The columns to alter or add, with additions last. One to alter has its `old` column and its new
    `value`.
#}
{% macro table_changes(columns, own_columns, existing, role, is_blank) %}
    {% set holders, altered, added = elt_dbt.holding_columns(columns, existing), [], [] %}
    {% for column in columns %}
        {% set old = holders.get(column.name) %}
        {% if not old %} {% do added.append(dict(column)) %}
        {% elif old.name != column.name or old.declared != column.type.name %}
            {# A diff that outlived its history may hold anything, and is about to be replaced. #}
            {% set is_stray = role == "diff" and old.type != (column.stored or {}).type %}
            {% set value = elt_dbt.read_as(none if is_stray or is_blank else old, column.type) %}
            {% do altered.append(dict(column, old=old, value=value)) %}
        {% endif %}
    {% endfor %}
    {% set present = existing | map(attribute="name") | map("lower") | list %}
    {% for column in own_columns if column.name | lower not in present %}
        {% do added.append(dict(column)) %}
    {% endfor %}
    {{ return(altered + added) }}
{% endmacro %}

{# A rebuilt table would keep its grants but lose its masking and row access policies. #}
{% macro check_rebuild(request, relation, change) %}
    {% set policies = elt_dbt.attached_policies(relation) | unique | join(" and ") %}
    {% if policies %}
        {% do elt_dbt.refuse(request, "has_policies", change.name, relation.identifier, policies) %}
    {% endif %}
{% endmacro %}
