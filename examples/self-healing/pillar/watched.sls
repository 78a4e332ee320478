beacons:
  service:
    - services:
        shop:
          onchangeonly: true
    # A state run may stop the service for a moment, and must not be raced.
    - disable_during_state_run: true
