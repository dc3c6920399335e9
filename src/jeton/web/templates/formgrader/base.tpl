{%- extends "stock/base.tpl" -%}
{%- block script -%}
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="{{ base_url }}/jeton/formgrader.css">
<script src="{{ base_url }}/jeton/formgrader.js"></script>
{%- endblock -%}
