title: GPM-plus and tensor CCA on Weizmann
protocol: weizmann
methods:
  - gpm-plus
  - gpm: {align: auto, short: loop}
  - gpm-all-angles: {method: gpm, align: auto, short: loop, all_angles: yes}
  - tcca: {align: auto, short: loop}
