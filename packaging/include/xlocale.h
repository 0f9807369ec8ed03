/* conda-forge's PostgreSQL 18 includes this header, which glibc has dropped. A system's own comes first. */
#include <locale.h>
