/* Builds a file or a folder under a hidden name, and gives it its real name only when it is whole. */
#ifndef EVT_BASE_FILES_STAGED_H
#define EVT_BASE_FILES_STAGED_H

#include "base/fault.h"

/* Says whether this kind of output holds such an entry. `entry` is its path below the output folder, and ends
 * in a slash if it is a folder itself. */
typedef bool staged_owns(const char *entry);

/* It is inactive when zeroed, and must stay at one address while it is active. */
struct staged {
    char *path;   /* where to build it; NULL when inactive */
    char *target; /* the name that it will take */
    char *name;   /* the same as the user gave it, for messages */
    bool is_folder;
    bool is_inside; /* the target is the working folder, which must stay: only its entries are replaced */
    bool force;
    staged_owns *owns;
    struct staged *next;
};

/* Makes an empty file. The descriptor is the caller's to close. */
bool staged_file(struct staged *staged, const char *target, int *descriptor, struct fault *fault);

/* Makes an empty folder. A target that has entries is refused, unless `force` is set and `owns` accepts all
 * of them, at any depth. */
bool staged_folder(struct staged *staged, const char *target, bool force, staged_owns *owns,
                   struct fault *fault);

/* Makes a folder in the scratch folder that only this user can enter. It is never committed. */
bool staged_scratch_folder(struct staged *staged, struct fault *fault);

/* Syncs what was built to the disk, and replaces the target with it. It is inactive afterwards, even if that
 * failed. */
bool staged_commit(struct staged *staged, struct fault *fault);

/* Removes what was built. It does nothing if it is inactive. */
void staged_discard(struct staged *staged);

/* Does the same. If the fault names the hidden path, it afterwards has the user's name in its place. */
void staged_give_up(struct staged *staged, struct fault *fault);

/* Removes what killed processes left unfinished in a folder. No process may still be writing there. */
void staged_remove_leftovers(const char *folder);

/* Removes everything unfinished and blocks further commits, for a process that is about to die. */
void staged_abandon_all(void);

#endif
