{%- extends "stock/base.tpl" -%}
{%- block script -%}
<link rel="stylesheet" href="/jeton/review.css">
<script src="/jeton/review.js"></script>
{%- endblock -%}
