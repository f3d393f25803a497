{% macro synapse__text_literal(text) %}
    {# In T-SQL, a backslash before a line break joins the two lines. #}
    {% set escaped = text and modules.re.sub("(\\\\)(\r?\n)", "\\1\\1\\2\\2", text) %}
    {{ return(("N" if text is not none) ~ elt_dbt.default__text_literal(escaped)) }}
{% endmacro %}

{#
    One batch with its own transaction: the adapter's BEGIN and COMMIT do nothing, and its pooled
    connections must never be left inside one. There is no @@ROWCOUNT, so the rows are counted.
#}
{% macro synapse__write_atomically(writes, lock_tables) %}
    {% set batch %}
        set xact_abort on;
        declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
        begin try
            begin transaction;
            {% for write in writes -%}
                if @stopped = 0 {{ write.sql | trim }};
                {% if write.expected -%}
                    if @stopped = 0 set @written = (select count_big(*) from {{ write.written }});
                    if @stopped = 0 and @written <> {{ write.expected }} set @stopped = {{ loop.index }};
                {% endif -%}
            {% endfor -%}
            if @stopped = 0 commit transaction;
            if @stopped <> 0 rollback transaction;
        end try
        begin catch
            if @@trancount > 0 rollback transaction;
            set @failure = error_message();
        end catch;
        select @stopped as stopped, @written as written, @failure as failure;
    {% endset %}
    {% set answer = elt_dbt.fetch_rows(batch)[0] %}
    {% if answer.failure %} {% do exceptions.raise_database_error(answer.failure) %} {% endif %}
    {{
        return(
            {"write": writes[answer.stopped - 1], "found": answer.written}
            if answer.stopped
            else none
        )
    }}
{% endmacro %}

{# T-SQL allows no WITH in a subquery, so such a model is stored first. #}
{% macro synapse__nestable(select) %}
    {% if not modules.re.match("(?is)(?:\\s|--[^\\n]*\\n|/[*].*?[*]/)*+with\\b", select) %}
        {{ return(select) }}
    {% endif %}
    {{ return("select * from " ~ elt_dbt.synapse__create_work_table("_elt_source", select)) }}
{% endmacro %}

{#
    The adapter's snapshot fails on a list of key columns, so they are concatenated. The lengths
    keep (1, 23) apart from (12, 3). The types are unknown while a snapshot is parsed, so two styles
    are tried: 126 keeps all digits of a time, and 1 is needed for bytes.
#}
{% macro synapse__snapshot_key(columns) %}
    {% if columns | length == 1 %} {{ return(columns[0]) }} {% endif %}
    {% set text = (
        "coalesce(try_convert(nvarchar(4000), {0}, 126), convert(nvarchar(4000), {0}, 1))"
    ) %}
    {% set parts = [] %}
    {% for column in columns %}
        {% do parts.append("len({0}), ':', {0}".format(text.format(column))) %}
    {% endfor %}
    {{ return("concat(" ~ parts | join(", ") ~ ")") }}
{% endmacro %}
