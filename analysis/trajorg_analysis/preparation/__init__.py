"""Get recordings ready to be measured: mend faults, settle regions, match clocks, cut windows."""
