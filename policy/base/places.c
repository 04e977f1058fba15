#include "policy/base/places.h"

bool places_are_open_at(const struct places *places, const char *real) {
    const char *const open_to_runs[] = {places->project, places->cache_dir, places->temp_dir, "/tmp",
                                        "/dev/shm"};
    for (size_t i = 0; i < COUNT(open_to_runs); i++) {
        /* A HOME that lies in /tmp is not open to runs for that. */
        if (path_below(real, open_to_runs[i]) &&
            !(i > 0 && path_below(real, places->home) && path_below(places->home, open_to_runs[i]))) {
            return true;
        }
    }
    return false;
}
