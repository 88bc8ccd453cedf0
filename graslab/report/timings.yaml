# CPU time on one core, for generated samples.
gallery: 1196
milliseconds_a_match: 3.54
probes: 194
seconds_with_search: 68.05
seconds_without_search: 321.32
# Written by graslab, checksum be524b8d. Once edited, it is never replaced.
