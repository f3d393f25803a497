{# What each refusal says: what was seen, then what to do. docs/reference/guarantee.md lists them all. #}
{% macro refusal_messages() %}
    {% set messages = {
        "unknown_setting": "Unknown setting {0}. Use one of: elt_{1}.",
        "outside_meta": "The setting elt_{0} stands outside meta. Move it into the model's meta.",
        "wrong_value": "The setting {0} is {1}. Make it {2}.",
        "needs_setting": (
            "{0} needs a {1} setting, and this table has none. Set {1}, or remove {0}."
        ),
        "unknown_column": (
            "{0} names the column {1}, which the source does not have. Correct {0}, or use"
            " renamed if the column has a new name. The source has: {2}."
        ),
        "unknown_in_condition": (
            "{0} names the column {1}, which the source does not have. Correct {0}, using the"
            " source's present names."
        ),
        "ambiguous_column": (
            "{0} names {1}, and the source has several such columns that differ in letter case"
            " alone. Spell it as the source does."
        ),
        "excluded_column": (
            "{0} names the column {1}, which is not read. Take it out of exclude_columns, or"
            " change {0}."
        ),
        "unfollowed_column": (
            "{0} names the column {1}, which {table} lacks, so follow: target does not read it."
            " Add it there, or change {0}."
        ),
        "ignored_key": (
            "ignore names {0}, which is part of the key. Take it out of one of the two."
        ),
        "all_ignored": (
            "ignore lists every column of a table without a key, so nothing identifies a row."
            " Ignore fewer columns, or move some from ignore to key."
        ),
        "no_columns": (
            "No column of the source is left to read. Check exclude_columns and, under follow:"
            " target, the columns of {table}."
        ),
        "clashing_rows": (
            "Different rows share a {0}: {1}. Correct the source, set a key that is unique, or"
            " set dedupe_by to the column whose highest value wins.{2}"
        ),
        "tied_rows": (
            "Different rows share a {0} and tie in {1}: {2}. Correct the source, or set dedupe_by"
            " to a column that tells them apart."
        ),
        "open_rows_clash": (
            "The key is not unique among the {noun}'s open rows: {0}. Use a key that is, such as"
            " the previous one."
        ),
        "empty_source": (
            "The source is empty or all deletes, and the {noun} has {0}. If that is right, run"
            " with --allow-deletes (in dbt, the var elt_allow_deletes: true) or set max_deleted"
            " to 1."
        ),
        "many_deletes": (
            "This load would delete {0:,} of {1:,} open rows, more than max_deleted ({2}) allows."
            " If that is right, run with --allow-deletes (in dbt, the var elt_allow_deletes: true)"
            " or raise max_deleted."
        ),
        "no_common_type": (
            "Column {0} is {1} in the {noun} and {2} in the source, and no type holds both"
            " exactly. Cast it in the source or, for files and functions, declare its type under"
            " columns in elt.yml. Or rename the {noun}'s column{3} so that a new one begins."
        ),
        "renamed_onto_column": (
            "renamed turns {0} into {1}, but the {noun} has both columns. Remove that entry; the"
            " old values stay under {0}."
        ),
        "reserved_clash": (
            "The source's columns {0} and {1} would both be kept as {2}. Rename one, or list it"
            " in exclude_columns."
        ),
        "future_time": (
            "The as-of time {as_of} UTC is in the future. Give a time that has passed, or none"
            " for now."
        ),
        "earlier_time": (
            "This load is as of {as_of} UTC, and the table is already loaded as of {0} UTC."
            " Another load came between, or the as-of time is too early. Run again with a later"
            " one, or none for now."
        ),
        "history_ahead": (
            "This load is as of {as_of} UTC, and the {noun} has a change at {0} UTC. Run again"
            " with a later as-of time, or none for now."
        ),
        "history_behind": (
            "{table} lacks the latest changes that elt_loads records. If you have deleted them on"
            " purpose, run once with --select {0} --allow-gaps (in dbt, the var elt_allow_gaps:"
            " true). If the table was restored or emptied, take the audit back too, so that the"
            " lake can supply what is missing. For that, run: {1};"
        ),
        "other_source": (
            "{table} is the history of {0}, and this model reads {1}. Give {1} another name in"
            " elt.yml or, if it is the same table renamed, state name: {2} for it. Then run"
            " elt-dbt discover."
        ),
        "forbidden_column": (
            "elt.yml excludes the column {0}, and this table's stub would store it. Run elt-dbt"
            " discover or, if you have edited the stub, leave the column out there."
        ),
        "outdated_stub": "{0}",
        "watermark_type": (
            "The watermark {0} is {1}. Choose a time, number or text column that rises with each"
            " change."
        ),
        "lookback_unit": (
            "lookback is {0}, which does not fit the watermark {1} ({2}). Use a span such as 3"
            " days or 90 minutes for a time, a plain number for a number, and none for text. For"
            " files and functions, you can declare its type under columns in elt.yml."
        ),
        "changed_at_type": (
            "changed_at names {0}, which is {1}. Cast it to a date or a timestamp in the source"
            " or, for files and functions, declare its type under columns in elt.yml."
        ),
        "undated_changes": (
            "{0} is NULL, or not before 2999-12-31, in {1}. Give each row the time of its change,"
            " or leave such rows out with the setting skip_when: {2}"
        ),
        "rank_became_text": (
            "dedupe_by names {0}, which is {1} in the source but text in the log, where it sorts"
            " differently. Choose another column."
        ),
        "feed_redefined": (
            "Another {0} would rewrite this change feed's past. Put the setting back, or give the"
            " table another name to start a second history."
        ),
        "appends_undated": (
            "load: append takes only the dated files that elt-dbt stages, since each run would add"
            " all rows of any other source again. Use load: full, or load: incremental with a key."
        ),
        "not_for_append": (
            "{0} has no meaning under load: append, which adds every row as of its file's time and"
            " closes none. Remove {0}, or choose another load."
        ),
        "appended_key": (
            "The history has other values for these keys, and load: append closes no version: {0}."
            " Correct the file, set key: [] to add every row, or set load: incremental to let the"
            " new values replace the old."
        ),
        "log_gone": (
            "This history has rows but {0}, from which load: events derives them, is gone."
            " Restore it, or give the table another name to start a second history. To keep the"
            " versions as they are and begin a feed after them, load once with load: incremental."
        ),
        "past_gone": (
            "{table} is empty or gone, and {0} cannot give it again, since other loads wrote a"
            " part of it. Restore the history or, to begin anew, rename {0} too."
        ),
        "feed_ahead": (
            "The feed has dated a change {0} UTC, and no other load can come before that. Keep"
            " load: events until then, or take back the load that brought it with elt-dbt undo."
        ),
        "log_differs": (
            "Column {0} of {1} has another name or type in {table}, which is derived from it."
            " Make the same change in both tables."
        ),
        "name_taken": (
            "{0} exists but is not a {1} table. Rename or drop it, or give this table another"
            " name."
        ),
        "cloned_view": (
            "{table} is a view, such as dbt clone makes, and a write would change the table behind"
            " it. To give this target its own copy, run elt-dbt copy --select {0} --from-target"
            " with the other target's name. To only read that one, build with --exclude {0}."
            " If the view is your own, rename it."
        ),
        "cloned_target": (
            "{table} is a view, such as dbt clone makes, and this model would write to the table"
            " behind it. Build that table in this target first, with dbt build --select {0}"
            " --full-refresh."
        ),
        "shared_diff": (
            "{table} and {0} would share the table {table}_diff. Give one of them another"
            " name."
        ),
        "long_name": (
            "The name {table} leaves no room for its diff table's within {0} bytes. Give the"
            " model a shorter alias."
        ),
        "unsound_rows": (
            "{table} holds {0} that no load can have written. Each row needs {1}. Correct them, or"
            " give this table another name."
        ),
        "other_kind": (
            "{table} was built as {0} and cannot go on as {1}. Put the materialization back, or"
            " give the model another name."
        ),
        "needs_key": (
            "{0} needs a unique_key, and this model has none. Set it to the columns that identify"
            " a row."
        ),
        "not_a_dimension": (
            "{table} exists but is not a Type {0} dimension with the integer surrogate key {1}."
            " Check the materialization and elt_surrogate_key, or give the model another name."
        ),
        "key_redefined": (
            "Another unique_key would break up the versions in {table}. Put the key back, or give"
            " the model another name."
        ),
        "no_sequences": (
            "elt_sequence is set, and this warehouse has no sequences. Remove it; the keys then"
            " count up from the highest one."
        ),
        "sequence_behind": (
            "The sequence {0} gave {1} that {table} cannot use, being taken or below 0. Restart"
            " the sequence above {2}."
        ),
        "clashing_versions": (
            "Different rows share a key: {0}. If the model reads a history table, set"
            " elt_from_history: true. Otherwise correct the source, or set elt_dedupe_by."
        ),
        "undated_input": (
            "elt_from_history needs the history's {0} as a timestamp, and the model selects no such"
            " column. Add it to the SELECT."
        ),
        "overlapping_input": (
            "The input has {0} whose dates are missing, run backwards or overlap the key's next"
            " version. Use the history's own key as unique_key, under another name if the dimension"
            " is loaded, and its valid_from and valid_to as they are."
        ),
        "shortened_history": (
            "The input begins after {0} of {table}, to which facts may refer. Select every"
            " version of the history or, to remove those, run with --allow-deletes (in dbt, the"
            " var elt_allow_deletes: true)."
        ),
        "no_target": (
            "elt_target names {0}, which does not exist or is hidden from this user. Create the"
            " table, or correct elt_target.{1}"
        ),
        "our_target": (
            "elt_target names {table}, which elt_dbt or a snapshot keeps, and only its own loads"
            " may write. Choose another table."
        ),
        "unordered_target": (
            "dbt builds {table} too, and this model does not wait for that. Add this line to the"
            " model: -- depends_on: {{{{ {0} }}}}"
        ),
        "unknown_target_column": (
            "The model selects {0}, and {table} has no such column. The nearest is {1}. Rename it"
            " in the SELECT, or leave it out."
        ),
        "value_misfit": (
            "Column {0} of {table} is {1}, which would cut, round or respell {2}. Widen the column,"
            " or cast or round the value in the model."
        ),
        "unordered_maps": (
            "{0} may add the same keys to {table} at the same time. Make one model depend on the"
            " other, with a comment that holds its ref(), or run with one thread."
        ),
        "validity_type": (
            "Column {0} of {table} is {1}. Make it a timestamp without time zone, to the"
            " microsecond."
        ),
        "indicator_column": (
            "{table} has a column named indicator, which the diff table needs for itself."
            " Rename it to src_indicator."
        ),
        "other_writer": (
            "The load had to close {0} and found {1}, so something else writes to {table}. Stop"
            " it, check the table's open rows and run again."
        ),
        "came_between": (
            "Another load came between this one's reading and its writing of {table}. Run again."
        ),
        "source_changed": "The source's columns changed while it was being read. Run again.",
        "bad_extract": "{0}",
        "no_stage": (
            "elt_staged is set, so the model must read one source, a stage that elt-dbt has"
            " filled. Correct the model, or remove elt_staged."
        ),
        "keys_by_query": (
            "Under detect_deletes, the landing has only the keys of most rows, and this model does"
            " more than select * from its stage, so they could pass for deleted. Take that out,"
            " using query or skip_when in elt.yml instead, or use load: full."
        ),
        "narrowed_landing": (
            "The landing holds only the rows past a watermark, and {table} needs them all: it is"
            " new, has other settings, or has not loaded the landing before this one. Run again to"
            " extract all rows or, to load it as it is, {0}."
        ),
        "captured_by_query": (
            "The landing holds captured changes, and this model does more than select * from its"
            " stage, which could lose some. Take that out, using skip_when or exclude_columns in"
            " elt.yml, or set capture: none for the table."
        ),
        "physical_design": "{0}. Correct the table's config.",
        "has_policies": (
            "Column {0} can only be changed by rebuilding {1}, which would lose its {2}. Take"
            " that off, load again, then put it back."
        ),
        "not_loaded": "{table} does not exist in this target yet. Load it with elt-dbt run.",
        "load_on_top": (
            "Another load or undo of {table} has come since. Run undo again to see what is latest now."
        ),
        "not_as_loaded": (
            "{table} no longer holds what the load of {as_of} UTC wrote, so an undo cannot restore"
            " it exactly. elt-dbt verify says what differs."
        ),
        "rewritten": (
            "{table} was {0} on {1} UTC, which has altered what the load of {as_of} UTC wrote, so"
            " that cannot be taken back. To mend a value, use elt-dbt correct."
        ),
        "not_audited": (
            "elt_loads has no load of {table}, so its key and its mode are not known. Load it with"
            " elt-dbt run first."
        ),
        "nothing_to_correct": (
            "No version of {table} meets --key between --from and --to. elt-dbt show --key says"
            " when a row was there."
        ),
        "after_last_load": (
            "{0} is later than the last load of {table}, of {1} UTC, and the history knows nothing"
            " of that time. Give an earlier one, leave --to out, or load first."
        ),
        "splits_feed": (
            "{0} falls inside a version of {table}, at a time of which its feed has no change"
            " row. Give a time at which elt-dbt show --key lists a change, or leave --to out."
        ),
        "sets_key": (
            "{0} is part of the key of {table}, so another value would make another row. Set only"
            " other columns, and mend the key in the source."
        ),
        "sets_ignored": (
            "{0} is ignored, so {table} does not say which value it had at a time. Take it out of"
            " ignore and load, or set only other columns."
        ),
        "sets_order": (
            "{0} puts the changes of {table} in order, and a correction moves none. Set only other"
            " columns."
        ),
        "sets_textless": (
            "Column {0} of {table} is {1}, whose values have no exact text. Set it to NULL, or set"
            " only other columns."
        ),
        "sets_misfit": (
            "Column {0} of {table} is {1}, which would cut, respell or reject the value. Give one"
            " that fits, spelled as elt-dbt show prints that column."
        ),
        "has_history": (
            "{table} has been loaded already, and a past cannot be put under it. Take its loads"
            " back with elt-dbt undo, or rename the table."
        ),
        "nothing_to_adopt": (
            "--from names {0}, which does not exist or is hidden from this user. Give a snapshot's"
            " name, or schema.table.{1}"
        ),
        "adopts_itself": (
            "--from names {0}, which this history writes to, and adopt never alters the original."
            " Rename that table, or give the history another name."
        ),
        "adopted_nothing": (
            "{0} has no version that held at any time. Check --from and --inclusive-end, or start"
            " without a past, with elt-dbt run."
        ),
        "adopted_key_missing": (
            "The key's column {0} is not in {1}. Say which one it is there, with --rename OLD={0}."
        ),
        "leftover_columns": (
            "The source has no column for {0}, so the first load would open a version for each row"
            " that has a value there. Pair a column with --rename OLD=NEW, give one that flags"
            " deletes as --deleted, leave it out with --drop, or keep it by listing it under ignore"
            " in elt.yml.{1}"
        ),
        "adopted_respelled": (
            "Column {0} is {1} in {2} and {3} in the source, which may only spell these old values"
            " differently: {4}. Give both one type, in the source or in a view that you adopt. If"
            " the rows did change, let the old tool load them first."
        ),
        "adopted_flag": (
            "The delete flag {0} is neither true nor false in {1}. Turn it into one of the two in"
            " a view, and adopt that."
        ),
        "adopted_clock": (
            "dbt dates snapshots by the connection's clock, which is at UTC{1:+g}, and {0} does"
            " not say which zone its times are in. Give --timezone, such as Europe/Berlin or UTC."
        ),
        "adopted_backwards": (
            "In {0}, versions have no start or end before it: {1}. If such an end marks open rows,"
            " give it as --open-end. Otherwise correct them in a view, and adopt that."
        ),
        "adopted_future": (
            "In {0}, versions begin or end in the future: {1}. If such an end marks open rows,"
            " give it as --open-end. If the times are not in UTC, give --timezone."
        ),
        "adopted_overlaps": (
            "In {0}, versions end after the next one of their key begins: {1}. Check the key and"
            " --inclusive-end, or correct them in a view and adopt that."
        ),
        "adopted_gaps": (
            "In {0}, versions end just before the next one of their key begins: {1}. If the ends"
            " are inclusive, give that step as --inclusive-end, such as day or second. If the rows"
            " were gone in between, give --allow-gaps."
        ),
        "awaits_adoption": (
            "{table} replaces {0}, and has not adopted its versions yet. Run elt-dbt adopt {1}"
            " --from {0}. To begin without them, remove replaces."
        ),
        "replaces_unknown": (
            "replaces names {0}, which is neither an enabled snapshot nor a table in this target.{1}"
            " Write it as schema.table or, if the snapshot is only disabled, run elt-dbt run. If"
            " there is nothing to adopt, remove replaces."
        ),
        "copies_itself": (
            "Both targets have {0}, so a copy would write to the other target. Give each target"
            " its own schema, or leave this table out with --exclude."
        ),
        "has_own_loads": (
            "In the target {0}, {table} has loads of its own, which a copy would replace. If that"
            " is the right target, run again with --replace."
        ),
        "copy_while_erasing": (
            "An erasure of {table} is unfinished in the other target, and a copy would keep its"
            " values. Complete it there, then copy again."
        ),
        "copy_overtaken": "{table} was loaded while it was being copied. Copy it again.",
        "newer_format": "A newer elt_dbt loaded this table (format {0}). Upgrade the package.",
    } %}
    {{ return(messages) }}
{% endmacro %}
