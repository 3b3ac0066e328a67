"""logd's buffers."""
