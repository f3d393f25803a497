{# Returns the SQL of the changes that add a row, each with a new `_elt_key`, and the highest key. #}
{% macro keyed_rows(request, plan, member_changes, dimension) %}
    {% set highest = dimension.highest_key %}
    {% set numbered %}
        select opening.*, row_number() over (order by {{ elt_dbt.key_order(plan.key) }}, _elt_version) as _elt_turn
        from {{ member_changes.table }} as opening
        where _elt_opens = 1
    {% endset %}
    {% if not request.settings.sequence %}
        {% set select = "select numbered.*, {} + _elt_turn as _elt_key\nfrom\n({}) as numbered\n" %}
        {{ return((select.format(highest, numbered), highest + member_changes.opening)) }}
    {% endif %}
    {% set drawn, highest = elt_dbt.draw_keys(request, member_changes, dimension) %}
    {% set select %}
        select numbered.*, drawn._elt_key
        from ({{ numbered }}) as numbered
        inner join (select _elt_key, row_number() over (order by _elt_key) as _elt_turn from {{ drawn }}) as drawn
            on drawn._elt_turn = numbered._elt_turn
    {% endset %}
    {{ return((select, highest)) }}
{% endmacro %}

{#
    Draws the keys from the sequence first and assigns them afterwards, because no warehouse
    guarantees the order in which rows draw their values.
#}
{% macro draw_keys(request, member_changes, dimension) %}
    {% set highest, given = dimension.highest_key, member_changes.members %}
    {% if dimension.erased %}
        {% set given = "select {} as _elt_key from {}".format(
            dimension.surrogate.quoted, request.target
        ) %}
    {% endif %}
    {% set sequence, count = request.settings.sequence, member_changes.opening %}
    {% set name = api.Relation.create(*elt_dbt.read_path(sequence, model)) | string %}
    {% set next = elt_dbt.warehouse_facts().next_value.format(name, elt_dbt.text_literal(name)) %}
    {% set draw = "select {} as _elt_key from {} where _elt_opens = 1" %}
    {% set drawn = elt_dbt.work_table(request, draw.format(next, member_changes.table)) %}
    {% set select %}
        select count(distinct drawn._elt_key) as unused, max(drawn._elt_key) as highest
        from {{ drawn }} as drawn
        left join ({{ given }}) as kept on kept._elt_key = drawn._elt_key
        where kept._elt_key is null and drawn._elt_key >= 0
    {% endset %}
    {% set found = elt_dbt.fetch_rows(select)[0] %}
    {% if found.unused < count %}
        {% set unusable = elt_dbt.counted(count - found.unused, "key") %}
        {% do elt_dbt.refuse(request, "sequence_behind", sequence, unusable, highest) %}
    {% endif %}
    {{ return((drawn, [highest, found.highest | int] | max)) }}
{% endmacro %}
