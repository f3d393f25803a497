{#
    `settings`: the model's `unique_key` as `key`, and its `meta` entries without their `elt_`
    prefix. docs/reference/settings.md, docs/reference/dimensions.md and
    docs/guides/mapped-writes.md explain them.
#}
{% macro new_settings() %}
    {% set fields = {
        "key": [],
        "ignore": [],
        "exclude_columns": [],
        "dedupe_by": none,
        "load": "full",
        "deleted_when": none,
        "skip_when": none,
        "detect_deletes": none,
        "changed_at": none,
        "watermark": none,
        "lookback": none,
        "renamed": {},
        "max_deleted": 0.5,
        "keep_identical": false,
        "follow": "source",
        "staged": false,
        "source_table": none,
        "replaces": none,
        "index_on": [],
        "optional": [],
        "surrogate_key": none,
        "sequence": none,
        "restart_when_empty": false,
        "unknown_member": false,
        "type1_columns": [],
        "backdate_first_version": false,
        "from_history": false,
        "action": none,
        "target": none,
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}

{# The settings that both histories and dimensions take. #}
{% macro shared_settings() %}
    {% set names = (
        "ignore exclude_columns dedupe_by load deleted_when watermark lookback renamed"
    ) %}
    {{ return(names.split() + ["detect_deletes", "max_deleted", "index_on", "optional"]) }}
{% endmacro %}

{# The request with the model's settings, checked and with defaults. #}
{% macro with_settings(request) %}
    {% set names, given = request.materialization.setting_names, {} %}
    {% for name, value in (config.get("meta") or {}).items() if name.startswith("elt_") %}
        {% if name[4:] not in names %}
            {% do elt_dbt.refuse(request, "unknown_setting", name, names | join(", elt_")) %}
        {% elif value is not none %} {% do given.update({name[4:]: value}) %}
        {% endif %}
    {% endfor %}
    {% do given.update(key=config.get("unique_key") or []) %}
    {% set defaults = elt_dbt.new_settings(load=request.materialization.modes[0]) %}
    {% for name, default in defaults.items() %}
        {% if "elt_" ~ name in model.config %}
            {% do elt_dbt.refuse(request, "outside_meta", name) %}
        {% elif default == [] and given[name] is string %}
            {% do given.update({name: [given[name]]}) %}
        {% endif %}
    {% endfor %}
    {% set settings = dict(defaults, **given) %}
    {% do elt_dbt.check_setting_values(request, settings, defaults) %}
    {% if settings.load == "append" %}
        {% do elt_dbt.check_append_settings(request, settings) %}
    {% endif %}
    {% do elt_dbt.check_setting_needs(request, settings) %}
    {{ return(dict(request, settings=settings)) }}
{% endmacro %}

{% macro check_setting_values(request, settings, defaults) %}
    {% set share, modes = settings.max_deleted, request.materialization.modes %}
    {% set detects = settings.detect_deletes %}
    {% set rules = [
        ("load", settings.load in modes, modes[:-1] | join(", ") ~ " or " ~ modes[-1]),
        ("follow", settings.follow in ["source", "target"], "source or target"),
        ("max_deleted", share is number and 0 <= share <= 1, "a share from 0 to 1"),
        ("detect_deletes", detects is none or detects is boolean, "true or false"),
        (
            "detect_deletes",
            not detects
            or settings.load != "events"
            or "detect_deletes" in settings.optional,
            "false, since a feed has its deletes from deleted_when",
        ),
        ("renamed", settings.renamed is mapping, "a mapping of old names to new ones"),
    ] %}
    {% set texts = "dedupe_by changed_at watermark deleted_when skip_when surrogate_key sequence replaces".split() %}
    {% for name, value in settings.items() if value is not sameas defaults[name] %}
        {% if defaults[name] == [] %}
            {% set holds = value is sequence and not value | reject("string") | list %}
            {% do rules.append((name, holds, "a list of names")) %}
        {% elif defaults[name] is boolean %}
            {% do rules.append((name, value is boolean, "true or false")) %}
        {% elif name in texts %}
            {% do rules.append((name, (value or "") is string, "one piece of text")) %}
        {% endif %}
    {% endfor %}
    {% set indexes = settings.index_on if settings.index_on is sequence else [] %}
    {% set is_known = not indexes | reject("in", ["key", "open_rows"]) | list %}
    {% for name, holds, expected in rules + [("index_on", is_known, "key, open_rows or both")] if not holds %}
        {% do elt_dbt.refuse(request, "wrong_value", name, settings[name], expected) %}
    {% endfor %}
{% endmacro %}

{% macro check_setting_needs(request, settings) %}
    {% if request.materialization.needs_key and not settings.key %}
        {% do elt_dbt.refuse(request, "needs_key", "A " ~ request.materialization.noun) %}
    {% endif %}
    {% set needs = [
        ("load: " ~ settings.load, settings.load in ["incremental", "events"], "key"),
        ("load: events", settings.load == "events", "changed_at"),
        ("dedupe_by", settings.dedupe_by, "key"),
        ("lookback", settings.lookback, "watermark"),
    ] %}
    {% for name, is_set, needed in needs if is_set and name not in settings.optional %}
        {% if not settings[needed] %}
            {% do elt_dbt.refuse(request, "needs_setting", name, needed) %}
        {% endif %}
    {% endfor %}
{% endmacro %}
