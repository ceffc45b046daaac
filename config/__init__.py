"""Files shipped with the gateway: the example settings, the systemd unit and the udev rule."""
