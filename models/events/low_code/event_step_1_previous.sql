-- A model cannot ref() a model downstream of it, so this finds the dimension by its name.
{% set dimension = adapter.get_relation(this.database, this.schema, "event_dim_t2_low_code") %}

{% if dimension %} select * from {{ dimension.render() }}
{% else %}
    select
        cast(null as bigint) as event_sk,
        cast(null as varchar) as event_nk,
        cast(null as varchar) as event_type,
        cast(null as varchar) as event_category,
        cast(null as timestamp) as valid_from,
        cast(null as timestamp) as valid_to,
        cast(null as boolean) as is_latest,
        cast(null as int) as version
    where false
{% endif %}
