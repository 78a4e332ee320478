# salt-api has checked the hook's secret. The master takes no event with this tag from a minion.
{% if data.post.get('ref') == 'refs/heads/main' %}
deploy:
  runner.state.orchestrate:
    - args:
      - mods: orch.deploy
{% endif %}
