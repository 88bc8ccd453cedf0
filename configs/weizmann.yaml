protocol: weizmann
methods:
  - gpm
  - gm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - gm-all-angles: {method: gm, all_angles: yes}
  - dcc
  - euclidean
  - correlation
parameters:
  align: auto
  short: loop  # these movements repeat
