title: GPM-plus and tensor CCA on Weizmann
protocol: weizmann
methods:
  - gpm-plus
  - gpm: {align: auto, short: loop}
  - tcca: {align: auto, short: loop}
