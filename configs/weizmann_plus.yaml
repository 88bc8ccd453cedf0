title: GPM-plus and tensor CCA on Weizmann
protocol: weizmann
methods:
  - gpm-plus
  - gpm: {align: auto}
  - tcca: {align: auto}
