title: GPM-plus and tensor CCA on Cambridge
protocol: cambridge
methods:
  - gpm-plus
  - gpm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - tcca
