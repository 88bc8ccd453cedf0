# Table 6.1, figures 6.4 and 6.5
protocol: cambridge
methods:
  - gpm
  - gm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - gm-all-angles: {method: gm, all_angles: yes}
  - euclidean
  - correlation
