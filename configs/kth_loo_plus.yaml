title: GPM-plus and tensor CCA on KTH, leaving out a person or a clip
protocol: kth_loo
methods:
  - gpm-plus
  - gpm: {align: auto, short: loop}
  - gpm-all-angles: {method: gpm, align: auto, short: loop, all_angles: yes}
  - tcca: {align: auto, short: loop}
