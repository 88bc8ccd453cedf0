protocol: msr_depth
methods:
  - gpm-plus
  - gpm: {align: auto}
  - gm: {align: auto}
