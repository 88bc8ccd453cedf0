protocol: avletters
methods: [gpm-plus, gpm, gm]
