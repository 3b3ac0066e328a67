"""From an AOSP source tree to a verdict. A plain verification never imports this."""
