globals:
  vim:
    any: true
