{#
    The message of each refusal, by reason code. It gives the cause first, then the remedy.
    docs/reference/refusals.md lists them all, and tests/remedies/ follows each remedy.
#}
{% macro refusal_messages() %}
    {% set messages = {
        "unknown_setting": "Unknown setting {0}. Use one of: elt_{1}.",
        "outside_meta": (
            "The setting elt_{0} is outside meta, where it has no effect. Move it into the model's"
            " meta."
        ),
        "wrong_value": "The setting {0} is {1}. Make it {2}.",
        "needs_setting": (
            "{0} needs a {1} setting, and this table has none. Set {1}, or remove {0}."
        ),
        "unknown_column": (
            "{0} names the column {1}, which the source does not have. Correct {0}, or use renamed"
            " if the column has a new name. The source has: {2}."
        ),
        "unknown_in_condition": (
            "{0} names the column {1}, which the source does not have. Correct {0}, using the"
            " column names that the source has today."
        ),
        "ambiguous_column": (
            "{0} names {1}, which matches several source columns that differ in letter case alone."
            " Spell the name exactly as the source does."
        ),
        "excluded_column": (
            "{0} names the column {1}, which is not read because it is excluded. Take it out of"
            " exclude_columns, or change {0}."
        ),
        "unfollowed_column": (
            "{0} names the column {1}, which is not read: follow: target reads only the columns"
            " that {table} has. Add the column to that table, or change {0}."
        ),
        "ignored_key": (
            "ignore names {0}, which is part of the key. Remove the column from ignore or from the"
            " key."
        ),
        "all_ignored": (
            "ignore lists every column of a table without a key, so nothing identifies a row."
            " Ignore fewer columns, or move some from ignore to key."
        ),
        "no_columns": (
            "No column of the source is left to read. Check exclude_columns. If the table has"
            " follow: target, also check the columns of {table}."
        ),
        "clashing_rows": (
            "Different rows share a {0}: {1}. Correct the source, set a key that is unique, or set"
            " dedupe_by to a column, so that the row with the highest value in it is kept.{2}"
        ),
        "tied_rows": (
            "Different rows share a {0} and tie in {1}: {2}. Correct the source, or set dedupe_by"
            " to a column that tells these rows apart."
        ),
        "open_rows_clash": (
            "The key is not unique among the {noun}'s open rows: {0}. Use a key that is unique"
            " there, such as the previous key."
        ),
        "empty_source": (
            "The source is empty or holds only deletes, and the {noun} has {0}, which this load"
            " would delete. If that is intended, run with --allow-deletes (in dbt, set the var"
            " elt_allow_deletes: true) or set max_deleted to 1."
        ),
        "many_deletes": (
            "This load would delete {0:,} of {1:,} open rows, more than max_deleted ({2}) allows."
            " If that is intended, run with --allow-deletes (in dbt, set the var elt_allow_deletes:"
            " true) or raise max_deleted."
        ),
        "no_common_type": (
            "Column {0} is {1} in the {noun} and {2} in the source, and no type holds the values of"
            " both exactly. Cast it in the source or, for files and functions, declare its type"
            " under columns in elt.yml. Or rename the {noun}'s column{3} so that the next load adds"
            " a new column."
        ),
        "renamed_onto_column": (
            "The setting renamed maps {0} to {1}, but the {noun} already has both columns. Remove"
            " that entry; the old values stay under {0}."
        ),
        "reserved_clash": (
            "The source's columns {0} and {1} would both be kept under the name {2}. Rename one of"
            " them, or list it in exclude_columns."
        ),
        "future_time": (
            "The as-of time {as_of} UTC is in the future. Give a time that has passed, or omit it"
            " to use the current time."
        ),
        "earlier_time": (
            "This load is as of {as_of} UTC, and the table is already loaded as of {0} UTC. Another"
            " load came between the start of this run and this load, or the as-of time is too"
            " early. Run again with a later as-of time, or omit it to use the current time."
        ),
        "history_ahead": (
            "This load is as of {as_of} UTC, but the {noun} has a change at {0} UTC, and a load"
            " must be later than every change. Run again with a later as-of time, or omit it to use"
            " the current time."
        ),
        "history_behind": (
            "{table} lacks the latest changes that elt_loads records. If you have deleted them on"
            " purpose, run once with --select {0} --allow-gaps (in dbt, set the var elt_allow_gaps:"
            " true). If the table was restored or emptied, delete the lost loads from elt_loads"
            " too, so that the next run can load them again from the lake. For that, run: {1};"
        ),
        "other_source": (
            "{table} is the history of {0}, and this model reads {1}. If these are two tables, give"
            " {1} another name in elt.yml. If the source table was only renamed, set name: {2} for"
            " it. Then run elt-dbt discover."
        ),
        "forbidden_column": (
            "elt.yml excludes the column {0}, and this table's stub would store it. Run elt-dbt"
            " discover or, if you have edited the stub, leave the column out there."
        ),
        "outdated_stub": "{0}",
        "watermark_type": (
            "The watermark {0} has the type {1}. Choose a time, number or text column whose value"
            " rises with each change."
        ),
        "lookback_unit": (
            "lookback is {0}, which does not fit the watermark {1} ({2}). Use a span such as 3 days"
            " or 90 minutes for a time, a plain number for a number, and no lookback for text. If"
            " the watermark of a file or function has the wrong type, declare its type under"
            " columns in elt.yml."
        ),
        "changed_at_type": (
            "changed_at names {0}, which is {1}. Cast it to a date or a timestamp in the source or,"
            " for files and functions, declare its type under columns in elt.yml."
        ),
        "undated_changes": (
            "{0} is NULL, or not before 2999-12-31, in {1}. Give each row the time of its change,"
            " or leave such rows out with the setting skip_when: {2}"
        ),
        "rank_became_text": (
            "dedupe_by names {0}, which is {1} in the source but text in the change feed's log"
            " table, where it sorts differently. Choose another column."
        ),
        "feed_redefined": (
            "Another {0} setting would rewrite the versions that this change feed has already"
            " produced. Put the setting back, or give the table another name to start a second"
            " history."
        ),
        "appends_undated": (
            "load: append works only for dated files that elt-dbt stages. With any other source,"
            " each run would add all rows again. Use load: full, or load: incremental with a key."
        ),
        "not_for_append": (
            "{0} has no meaning under load: append, which adds every row as of its file's time and"
            " never closes a version. Remove {0}, or choose another load mode."
        ),
        "appended_key": (
            "The file has new values for keys that are already in the history, and load: append"
            " closes no version: {0}. Correct the file, set key: [] to add every row, or set load:"
            " incremental to let the new values replace the old."
        ),
        "log_gone": (
            "The log table {0} is missing, and load: events derives this history's versions from"
            " it. Restore the log, or give the table another name to start a second history. To"
            " keep the existing versions and start a change feed after them, load once with load:"
            " incremental."
        ),
        "past_gone": (
            "{table} is empty or missing. It cannot be rebuilt from the log table {0}, because part"
            " of it was written in another load mode. Restore the history. To start an empty"
            " history instead, rename {0} too."
        ),
        "feed_ahead": (
            "The change feed has a change dated {0} UTC, in the future, and a load in another mode"
            " must be later than every change. Keep load: events until then, or use elt-dbt undo to"
            " undo the load that brought that change."
        ),
        "log_differs": (
            "Column {0} of the log table {1} has another name or type in {table}, which is derived"
            " from the log. Make the same change in both tables."
        ),
        "name_taken": (
            "{0} exists but is not a {1} table. Rename or drop it, or give this table another name."
        ),
        "cloned_view": (
            "{table} is a view, probably from dbt clone, and a write to it would change the"
            " original table. To give this target its own copy, run elt-dbt copy --select {0}"
            " --from-target with the other target's name. To only read the original, build with"
            " --exclude {0}. If you created the view yourself, rename it."
        ),
        "cloned_target": (
            "{table} is a view, probably from dbt clone, and a write to it would change the"
            " original table. Build the table in this target first, with dbt build --select {0}"
            " --full-refresh."
        ),
        "shared_diff": (
            "{table} and {0} would share the table {table}_diff. Give one of them another name."
        ),
        "long_name": (
            "The name {table} is too long: with the suffix _diff, its diff table's name would"
            " exceed the limit of {0} bytes. Give the model a shorter alias."
        ),
        "unsound_rows": (
            "{table} holds {0} that no load can have written. Each row needs {1}. Correct the rows,"
            " or give this table another name."
        ),
        "other_kind": (
            "{table} was built as {0} and cannot be continued as {1}. Put the materialization back,"
            " or give the model another name."
        ),
        "needs_key": (
            "{0} needs a unique_key, and this model has none. Set it to the columns that identify a"
            " row."
        ),
        "not_a_dimension": (
            "{table} exists but is not a Type {0} dimension with the integer surrogate key {1}."
            " Check the materialization and elt_surrogate_key, or give the model another name."
        ),
        "key_redefined": (
            "Another unique_key would not match the versions that {table} already holds. Put the"
            " previous key back, or give the model another name."
        ),
        "no_sequences": (
            "elt_sequence is set, but this warehouse has no sequences. Remove the setting. New"
            " surrogate keys then count up from the highest existing key."
        ),
        "sequence_behind": (
            "The sequence {0} gave {1} that {table} cannot use, because surrogate keys must be"
            " unused and not negative. Restart the sequence above {2}."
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
            " version. Select the history's valid_from and valid_to unchanged, and use the"
            " history's own key as unique_key. If that changes the key of a loaded dimension, give"
            " the model another name."
        ),
        "shortened_history": (
            "The input begins after {0} of {table}. This load would remove what is older than the"
            " input, and facts may refer to it. Select every version of the history. To remove the"
            " older versions on purpose, run with --allow-deletes (in dbt, set the var"
            " elt_allow_deletes: true)."
        ),
        "no_target": (
            "elt_target names {0}, which does not exist or is hidden from this user. Create the"
            " table, or correct elt_target.{1}"
        ),
        "our_target": (
            "elt_target names {table}, which belongs to elt_dbt or to a snapshot, and only its own"
            " loads may write to it. Choose another table."
        ),
        "unordered_target": (
            "dbt also builds {table}, and this model does not depend on it, so the two could run in"
            " the wrong order. Add this line to the model: -- depends_on: {{{{ {0} }}}}"
        ),
        "unknown_target_column": (
            "The model selects {0}, and {table} has no such column. The nearest is {1}. Rename it"
            " in the SELECT, or leave it out."
        ),
        "value_misfit": (
            "Column {0} of {table} is {1}, which would cut, round or reformat {2}. Widen the"
            " column, or cast or round the value in the model."
        ),
        "unordered_maps": (
            "The model {0} may add the same keys to {table} at the same time as this model. Make"
            " one model depend on the other, with a comment that holds its ref(), or run with one"
            " thread."
        ),
        "validity_type": (
            "Column {0} of {table} is {1}. Make it a timestamp without time zone that is precise to"
            " the microsecond."
        ),
        "indicator_column": (
            "{table} has a column named indicator, a name that is reserved for the diff table."
            " Rename it to src_indicator."
        ),
        "other_writer": (
            "The load had to close {0} and found {1}, so another process is writing to {table}."
            " Stop it, check the table's open rows and run again."
        ),
        "came_between": (
            "Another load came between this load's read of {table} and its write. Run again."
        ),
        "source_changed": "The source's columns changed while it was being read. Run again.",
        "bad_extract": "{0}",
        "no_stage": (
            "elt_staged is set, so the model must read exactly one source: a stage table that"
            " elt-dbt has filled. Correct the model, or remove elt_staged."
        ),
        "keys_by_query": (
            "This model does more than select * from its stage. Under detect_deletes, the stage has"
            " only the keys of most rows, so the model's SQL could make those rows look deleted."
            " Remove the extra SQL and use query or skip_when in elt.yml instead, or use load:"
            " full."
        ),
        "narrowed_landing": (
            "The landing is an incremental extract with only the rows past a watermark. {table}"
            " needs all rows, because it is new, has changed settings, or has not loaded the"
            " previous landing. Run again to extract all rows. To load this landing as it is, {0}."
        ),
        "captured_by_query": (
            "This model does more than select * from its stage, which could lose some of the"
            " captured changes. Remove the extra SQL and use skip_when or exclude_columns in"
            " elt.yml instead, or set capture: none for the table."
        ),
        "physical_design": "{0}. Correct the table's config.",
        "has_policies": (
            "Column {0} can only be changed by rebuilding {1}, which would lose its {2}. Remove"
            " that protection, load again, then put it back."
        ),
        "not_loaded": "{table} does not exist in this target yet. Load it with elt-dbt run.",
        "load_on_top": (
            "{table} was loaded or undone by another run after this undo had read it. Run undo"
            " again to see which load is the latest."
        ),
        "not_as_loaded": (
            "{table} no longer holds what the load of {as_of} UTC wrote, so an undo cannot restore"
            " it exactly. elt-dbt verify says what differs."
        ),
        "rewritten": (
            "{table} was {0} on {1} UTC. That altered what the load of {as_of} UTC wrote, so the"
            " load cannot be undone. To fix a value, use elt-dbt correct."
        ),
        "not_audited": (
            "elt_loads records no load of {table}, so its key and load mode are unknown. Load it"
            " with elt-dbt run first."
        ),
        "nothing_to_correct": (
            "No version of {table} matches --key between --from and --to. elt-dbt show --key says"
            " when a row existed."
        ),
        "after_last_load": (
            "{0} is later than the last load of {table}, which is as of {1} UTC, so the history"
            " does not cover that time. Give an earlier time, leave --to out, or load first."
        ),
        "splits_feed": (
            "{0} would split a version of {table} at a time when its change feed has no change."
            " Give a time at which elt-dbt show --key lists a change, or leave --to out."
        ),
        "sets_key": (
            "{0} is part of the key of {table}, so another value would make it a different row. Set"
            " only other columns, and fix the key in the source."
        ),
        "sets_ignored": (
            "{0} is ignored, so {table} does not record which value it had at a given time. Take it"
            " out of ignore and load the table, or set only other columns."
        ),
        "sets_order": (
            "{0} determines the order of the changes in {table}, and a correction cannot reorder"
            " them. Set only other columns."
        ),
        "sets_textless": (
            "Column {0} of {table} is {1}, whose values cannot be written exactly as text. Set it"
            " to NULL, or set only other columns."
        ),
        "sets_misfit": (
            "Column {0} of {table} is {1}, which would cut, reformat or reject the value. Give a"
            " value that fits, written as elt-dbt show prints that column."
        ),
        "has_history": (
            "{table} has been loaded already, and adopt cannot add older versions to a loaded"
            " history. Undo its loads with elt-dbt undo, once for each load and each adoption, or"
            " rename the table in the warehouse to set it aside."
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
            "{0} has no version that was valid at any time. Check --from and --inclusive-end, or"
            " start a new history with elt-dbt run."
        ),
        "adopted_key_missing": (
            "The key column {0} is not in {1}. If it has another name there, give --rename OLD={0}."
        ),
        "leftover_columns": (
            "The source has no column for {0}, so the first load would open a new version for each"
            " row that has a value there. Pair a column with --rename OLD=NEW, name a delete flag"
            " with --deleted, leave it out with --drop, or keep it by listing it under ignore in"
            " elt.yml.{1}"
        ),
        "adopted_respelled": (
            "Column {0} is {1} in {2} and {3} in the source. These old values do not match the"
            " source, perhaps only because the two types write them differently: {4}. Give both one"
            " type, in the source or in a view that you adopt. If the rows did change, let the old"
            " tool load them first."
        ),
        "adopted_flag": (
            "The delete flag {0} is neither true nor false in {1}. Create a view that converts the"
            " flag to true or false, and adopt the view."
        ),
        "adopted_clock": (
            "dbt dates snapshots by the connection's clock, which is at UTC{1:+g}, and {0} does not"
            " record the time zone of its timestamps. Give --timezone, such as Europe/Berlin or"
            " UTC."
        ),
        "adopted_backwards": (
            "In {0}, some versions have no start, or end before they start: {1}. If such an end"
            " marks open rows, give it as --open-end. Otherwise correct them in a view, and adopt"
            " that view."
        ),
        "adopted_future": (
            "In {0}, some versions begin or end in the future: {1}. If such an end marks open rows,"
            " give it as --open-end. If the times are not in UTC, give --timezone."
        ),
        "adopted_overlaps": (
            "In {0}, some versions end after the next one of their key begins: {1}. Check the key"
            " and --inclusive-end, or correct them in a view and adopt that view."
        ),
        "adopted_gaps": (
            "In {0}, some versions end just before the next one of their key begins: {1}. If the"
            " end times are inclusive, give that step as --inclusive-end, such as day or second. If"
            " the rows really were deleted in between, give --allow-gaps."
        ),
        "awaits_adoption": (
            "{table} replaces {0}, and has not adopted its versions yet. Run elt-dbt adopt {1}"
            " --from {0}. To start without those versions, remove the setting replaces."
        ),
        "replaces_unknown": (
            "The setting replaces names {0}, which is neither an enabled snapshot nor a table in"
            " this target.{1} Write it as schema.table or, if the snapshot is only disabled, run"
            " elt-dbt run. If there is nothing to adopt, remove replaces."
        ),
        "copies_itself": (
            "Both targets have {0}, so a copy would write to the other target. Give each target its"
            " own schema, or leave this table out with --exclude."
        ),
        "has_own_loads": (
            "In the target {0}, {table} has loads of its own, which a copy would replace. If you"
            " mean to replace them, run again with --replace."
        ),
        "copy_while_erasing": (
            "An erasure of {table} is unfinished in the other target, so a copy would keep the"
            " values that are being erased. Complete it there, then copy again."
        ),
        "copy_overtaken": "{table} was loaded while it was being copied. Copy it again.",
        "newer_format": (
            "A newer release of elt_dbt has loaded this table (format {0}). Upgrade the package."
        ),
    } %}
    {{ return(messages) }}
{% endmacro %}
