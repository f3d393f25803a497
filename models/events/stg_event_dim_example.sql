{#- Each number is drawn from a hash of the seed, so that the same seed always gives the same batch. -#}
{%- set seed = var("event_seed", invocation_id) | string -%}
{%- set types = ["click", "view", "search", "purchase", "refund"] -%}
{%- set categories = ["web", "app", "store"] -%}
{%- set numbers = range(1, 14) | list -%}
{%- for draw in range(5) -%}
    {%- do numbers.append(100 + local_md5(seed ~ " new " ~ draw) | int(base=16) % 99900) -%}
{%- endfor -%}

-- e1 to e3 never change, e4 to e13 mostly do, and the rest are new.
{% for number in numbers | unique -%}
    {%- set drawn = number if number <= 3 else local_md5(seed ~ " " ~ number) | int(base=16) -%}
    select
        'e{{ number }}' as event_nk,
        '{{ types[drawn % 5] }}' as event_type,
        '{{ categories[drawn % 3] }}' as event_category
    {% if not loop.last -%}
        union all
    {% endif %}
{% endfor %}
