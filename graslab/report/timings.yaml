# CPU time on one core, for generated samples.
milliseconds_a_match: 1.95
# Written by graslab, checksum 517b9611. Once edited, it is never replaced.
