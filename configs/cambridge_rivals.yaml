title: GPM and DCC on Cambridge
protocol: cambridge
methods:
  - gpm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - dcc
