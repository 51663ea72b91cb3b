# Creates the Slack app: https://api.slack.com/apps, "Create New App", "From a manifest".
display_information:
  name: stuckbot
  description: Finds what is stuck in Kubernetes, names the root cause, and runs only safe fixes.
  background_color: "#1f2a44"
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: false
  bot_user:
    display_name: stuckbot
    always_online: false
  slash_commands:
    - command: /stuck
      description: Show what is stuck in Kubernetes
      usage_hint: "[nodes | volumes | pods | why <name> | help]"
      should_escape: true
oauth_config:
  scopes:
    bot:
      - chat:write # post and edit its own messages
      - commands # /stuck
      - users:read # name people in the audit log, and refuse guests and outsiders
      - usergroups:read # see who is in a role's user groups
      - channels:read # check that it is in its public channels
      - groups:read # the same for private channels
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
