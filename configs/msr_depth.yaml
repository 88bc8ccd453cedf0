protocol: msr_depth
methods:
  - gpm-plus
  - gpm: {align: auto}
  - gm: {align: auto}
  - gpm-all-angles: {method: gpm, align: auto, all_angles: yes}
  - gm-all-angles: {method: gm, align: auto, all_angles: yes}
