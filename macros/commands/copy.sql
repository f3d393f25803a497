{#
    `elt-dbt copy`: copies this history or dimension, with its audit rows, from another target. That
    target is only read. `origin` has its `profile` and the paths of its `table`, `stage` and
    `audit`.
#}
{% macro copy_table(report, origin, replaces) %}
    {% set request = dict(
        elt_dbt.new_request(model.config.materialized, report),
        settings=none,
        audit=elt_dbt.audit_relation(),
    ) %}
    {% do elt_dbt.begin_load() %}
    {% set origin = elt_dbt.reachable_origin(origin) %}
    {% set pairs = elt_dbt.copied_pairs(request, origin) %}
    {% if not pairs %}
        {% set message = "The other target has no table {1}.{2}.".format(*origin.table) %}
        {% do report.update(elt_dbt.outcome_of(elt_dbt.skipped("nothing_to_copy", message))) %}
        {{ return(none) }}
    {% endif %}
    {% set lock = elt_dbt.take_lock(request) %}
    {% set theirs = elt_dbt.origin_loads(request, origin, pairs[0].theirs) %}
    {% set keeps = elt_dbt.check_replacement(request, pairs, replaces) %}

    {% if lock %} {% do elt_dbt.claim_lock(request, lock) %} {% endif %}
    {% set notes = [
        "Copied from " ~ pairs[0].theirs.schema ~ "." ~ pairs[0].theirs.identifier ~ "."
    ] %}
    {% set writes = [elt_dbt.keep_rewrites_write(request)] if keeps else [] %}
    {% for pair in pairs %}
        {% if keeps and pair.cached and pair.role in ["target", "log"] %}
            {% do notes.append(elt_dbt.keep_replaced(pair.ours)) %}
        {% endif %}
        {% do writes.extend(elt_dbt.prepare_copy(pair)) %}
    {% endfor %}
    {% set result = elt_dbt.new_result(status="copied", notes=notes) %}
    {% set writes = writes + elt_dbt.audit_copy_writes(request, theirs, result) %}
    {% set mismatch = (
        elt_dbt.advance_lock(lock, "done", writes)
        if lock
        else elt_dbt.write_atomically(writes)
    ) %}
    {% if mismatch %} {% do elt_dbt.refuse(request, "copy_overtaken") %} {% endif %}
    {% for pair in pairs if pair.theirs and pair.role != "stage" %}
        {% do apply_grants(pair.ours, config.get("grants"), should_revoke=false) %}
    {% endfor %}
    {% set rows = elt_dbt.count_where(request.target, {"copied": "1 = 1"}).copied %}
    {% do elt_dbt.commit_load() %}
    {% do report.update(elt_dbt.outcome_of(result), rows=rows) %}
{% endmacro %}

{#
    Returns `origin` with the `database` name under which this connection can read it, also in its
    paths. Returns none if the connection cannot reach it.
#}
{% macro reachable_origin(origin) %}
    {% set database = elt_dbt.reach_database(origin.profile) %}
    {% set found = dict(origin, database=database) %}
    {% for role, path in origin.items() if role != "profile" and path and path[0] == origin.profile.database %}
        {% do found.update({role: [database] + path[1:]}) %}
    {% endfor %}
    {{ return(found if database else none) }}
{% endmacro %}

{#
    Returns a code if nothing can be copied from `origin`. Otherwise creates this target's schemas
    and audit table.
#}
{% macro prepare_copies(origin, relations) %}
    {% set origin = elt_dbt.reachable_origin(origin) %}
    {% if not origin %} {{ return("unreachable") }} {% endif %}
    {% set own, audit = elt_dbt.audit_relation(), api.Relation.create(*origin.audit) %}
    {% if elt_dbt.audit_name(audit) | lower == elt_dbt.audit_name(own) | lower %}
        {{ return("same") }}
    {% elif not elt_dbt.table_at(origin.audit) %} {{ return("unloaded") }}
    {% endif %}
    {% do elt_dbt.require_audit() %}
    {% for relation in relations | unique(true, "schema") %}
        {% do elt_dbt.require_schema(relation) %}
    {% endfor %}
    {% do elt_dbt.commit_load() %}
    {{ return(none) }}
{% endmacro %}

{#
    Returns a pair for each of the model's tables, the history first. A pair has the table's `role`,
    this target's relation `ours`, its entry in dbt's cache as `cached`, and the other target's
    relation `theirs` or none. The list is empty if the other target lacks the history.
#}
{% macro copied_pairs(request, origin) %}
    {% set table, pairs = elt_dbt.table_at(origin.table), [] %}
    {% if not table %} {{ return([]) }} {% endif %}
    {% set sides = {"target": (request.target, table)} %}
    {% for role in (["diff", "log"] if model.config.materialized == "ods_history" else []) %}
        {% set path = origin.table[:2] + [elt_dbt.companion(table, "_" ~ role).identifier] %}
        {% do sides.update(
            {role: (elt_dbt.companion(request.target, "_" ~ role), elt_dbt.table_at(path))}
        ) %}
    {% endfor %}
    {% if origin.stage and model.sources | length == 1 %}
        {% set stage = source(*model.sources[0]).incorporate(type="table") %}
        {% do sides.update(stage=(stage, elt_dbt.table_at(origin.stage))) %}
    {% endif %}
    {% for role, (ours, theirs) in sides.items() %}
        {% if theirs and elt_dbt.audit_name(ours) | lower == elt_dbt.audit_name(theirs) | lower %}
            {% do elt_dbt.refuse(request, "copies_itself", elt_dbt.audit_name(ours)) %}
        {% endif %}
        {% set cached = load_cached_relation(ours) %}
        {% set pair = {
            "role": role,
            "ours": ours,
            "cached": cached if elt_dbt.has_role(cached, role) else none,
        } %}
        {% do pair.update(theirs=theirs if elt_dbt.has_role(theirs, role) else none) %}
        {% if cached and pair.theirs and not pair.cached %}
            {% do elt_dbt.refuse(request, "name_taken", ours.identifier, role) %}
        {% endif %}
        {% do pairs.append(pair) %}
    {% endfor %}
    {{ return(pairs) }}
{% endmacro %}

{#
    Whether the table exists and is really a diff, log or stage table, and not a user's table of
    that name.
#}
{% macro has_role(relation, role) %}
    {% set mark = {"diff": "indicator", "log": "_elt_changed_at", "stage": "_elt_landing_"}.get(
        role
    ) %}
    {% if not relation or not mark %} {{ return(relation is not none) }} {% endif %}
    {% for column in elt_dbt.select_columns("select * from " ~ relation) if column.name.lower().startswith(mark) %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{# Returns the FROM clause for the table's `rows` in the other target's audit, and their `total`. #}
{% macro origin_loads(request, origin, table) %}
    {% set name = elt_dbt.text_literal(elt_dbt.audit_name(table, origin.database)) %}
    {% set rows = "{} as loads where relation = {} and status <> 'copied'".format(
        elt_dbt.table_at(origin.audit), name
    ) %}
    {% set found = elt_dbt.count_where(rows, {"total": "1 = 1", "erasing": "status = 'erasing'"}) %}
    {% if found.erasing %} {% do elt_dbt.refuse(request, "copy_while_erasing") %} {% endif %}
    {{ return({"rows": rows, "total": found.total}) }}
{% endmacro %}

{#
    Only an unchanged copy is replaced without --replace. Returns whether the old rows must be
    backed up.
#}
{% macro check_replacement(request, pairs, replaces) %}
    {% set filled = [] %}
    {% for pair in pairs if pair.role in ["target", "log"] and pair.cached and pair.cached.is_table %}
        {% do filled.append(elt_dbt.count_where(pair.ours, {"own": "1 = 1"}).own) %}
    {% endfor %}
    {% if not filled | sum %} {{ return(false) }} {% endif %}
    {% set rows = elt_dbt.audit_rows(
        [request.target],
        dict.fromkeys(["copy", "in_effect", "undo", "rewrite"], 1),
        false,
    )[0] %}
    {% set latest = rows | sort(attribute="recorded_at") | last %}
    {% set has_own_loads = not (latest and latest.category == "copy") %}
    {% if has_own_loads and not replaces %}
        {% do elt_dbt.refuse(request, "has_own_loads", target.name) %}
    {% endif %}
    {{ return(has_own_loads) }}
{% endmacro %}

{% macro replaced_copy(table) %}
    {{ return(elt_dbt.service_table(table, "replaced_" ~ elt_dbt.batch()[:8])) }}
{% endmacro %}

{#
    Moves the audit rows of erasures, prunes and corrections to the backup's name, so that who ran
    them and why stays on record. Those rows quote no data.
#}
{% macro keep_rewrites_write(request) %}
    {% set update = "update {} set relation = {} where relation = {} and status in {}".format(
        request.audit,
        elt_dbt.text_literal(elt_dbt.audit_name(elt_dbt.replaced_copy(request.target))),
        elt_dbt.text_literal(elt_dbt.audit_name(request.audited)),
        elt_dbt.rewrite_statuses_sql(),
    ) %}
    {{ return({"sql": update}) }}
{% endmacro %}

{#
    Backs up a table that has loads of its own, since no other target may have them. Returns a note.
#}
{% macro keep_replaced(table) %}
    {% set kept = elt_dbt.replaced_copy(table) %}
    {% do elt_dbt.create_table_from(kept, "select * from " ~ table) %}
    {{
        return(
            "The previous rows of {} are kept in {}.".format(table.identifier, kept.identifier)
        )
    }}
{% endmacro %}

{#
    Gives this target's table the other table's columns, and returns the writes that copy the rows.
#}
{% macro prepare_copy(pair) %}
    {% set select, shapes = "select * from " ~ pair.theirs, [] %}
    {% for table in [pair.ours, pair.theirs] if pair.theirs and pair.cached and pair.cached.is_table %}
        {% set columns = elt_dbt.select_columns("select * from " ~ table) %}
        {% do shapes.append(
            zip(columns | map(attribute="name"), columns | map(attribute="declared"))
            | list
        ) %}
    {% endfor %}
    {% set insert = {"sql": "insert into {} {}".format(pair.ours, select)} %}
    {#
        If the columns match, the table is emptied instead of dropped, so that views on it survive.
    #}
    {% if shapes and shapes[0] == shapes[1] %}
        {{ return([{"sql": elt_dbt.empty_table_sql(pair.ours)}, insert]) }}
    {% endif %}
    {% if pair.cached %} {% do adapter.drop_relation(pair.cached) %} {% endif %}
    {% if not pair.theirs %} {{ return([]) }} {% endif %}
    {% do elt_dbt.create_table_from(pair.ours, select ~ " where 1 = 0") %}
    {{ return([insert]) }}
{% endmacro %}

{#
    These writes come last. If the other audit has grown by then, the copied tables may be from two
    different loads, and the `expected` count rolls the copy back.
#}
{% macro audit_copy_writes(request, theirs, result) %}
    {% set name = elt_dbt.text_literal(elt_dbt.audit_name(request.audited)) %}
    {% set own = "{} where relation = {}".format(request.audit, name) %}
    {% set columns = elt_dbt.audit_columns() | reject("eq", "relation") | join(", ") %}
    {% set insert = "insert into {0} (relation, {1}) select {2}, {1} from {3}" %}
    {% set writes = [
        {"sql": "delete from " ~ own},
        {
            "sql": insert.format(request.audit, columns, name, theirs.rows),
            "expected": theirs.total,
            "written": own,
        },
        {"sql": elt_dbt.audit_insert_sql(request, result)},
    ] %}
    {{ return(writes) }}
{% endmacro %}
