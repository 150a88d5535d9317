version: 1
entries: [crc32]
optional: [zlibVersion, zlibOfAnotherVersion]
