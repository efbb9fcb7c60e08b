#!/usr/bin/env python
from courserec_site.cli import main

if __name__ == "__main__":
    main()
