title: GPM-plus and tensor CCA on KTH, by Schuldt's split
protocol: kth_schuldt
methods:
  - gpm-plus
  - gpm: {align: auto, short: loop}
  - tcca: {align: auto, short: loop}
