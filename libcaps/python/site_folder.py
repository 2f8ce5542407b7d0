"""Print the folder for a package under a prefix.

Meson's own choice is not on Debian's sys.path for the prefix /usr/local.
"""

import site
import sys
from pathlib import Path

library = Path(sys.argv[1], "lib")
searched = [folder for folder in map(Path, site.getsitepackages()) if library in folder.parents]
print(searched[0] if searched else library / "python{}.{}/site-packages".format(*sys.version_info))
