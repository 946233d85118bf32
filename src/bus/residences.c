#include "bus/residences.h"

#include "base/check.h"

#include <sys/mman.h>

enum { WAY_BITS = 2, WAYS = 1 << WAY_BITS, VERSION_MAX = (1 << 24) - 1, LOOK_AHEAD = 16 };

typedef struct {
    uint32_t print; /* Zero if vacant. */
    uint32_t version : 24, city : 8;
} entry;

struct ff_residences {
    uint64_t set_mask;
    size_t size;
    entry (*sets)[WAYS]; /* In each, the latest to be used comes first. */
};

ff_residences *ff_residences_create(unsigned size_bits) {
    ff_residences *residences = g_new(ff_residences, 1);
    size_t set_count = (size_t)1 << (size_bits - WAY_BITS);
    residences->set_mask = set_count - 1;
    /* Aligned, so that no set straddles two lines of the cache, and zero without being touched. */
    residences->size = set_count * sizeof *residences->sets;
    residences->sets =
        mmap(NULL, residences->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FF_CHECK(residences->sets != MAP_FAILED);
    return residences;
}

void ff_residences_destroy(ff_residences *residences) {
    munmap(residences->sets, residences->size);
    g_free(residences);
}

/* FNV-1a, and then MurmurHash3's finaliser in short. GLib's hash has too few bits. */
static uint64_t hash_of(ff_role role, const ff_id *id) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325) + ((uint64_t)role << 8);
    for (const char *at = id->text; *at != '\0'; at++) {
        hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
    }
    hash = (hash ^ hash >> 33) * UINT64_C(0xff51afd7ed558ccd);
    return hash ^ hash >> 33;
}

static uint32_t print_of(uint64_t hash) {
    return (uint32_t)(hash >> 32) | 1;
}

/* The last way if none has the print. */
static size_t way_of(const entry *set, uint32_t print) {
    size_t way = 0;
    while (way < WAYS - 1 && set[way].print != print) {
        way++;
    }
    return way;
}

static void put_first(entry *set, size_t replaced_way, entry item) {
    memmove(&set[1], &set[0], replaced_way * sizeof *set);
    set[0] = item;
}

static ff_known_residence find(ff_residences *residences, uint64_t hash) {
    entry *set = residences->sets[hash & residences->set_mask];
    size_t way = way_of(set, print_of(hash));
    entry found = set[way];
    if (found.print != print_of(hash)) {
        return (ff_known_residence){.city = FF_NO_CITY};
    }
    if (way > 0) {
        put_first(set, way, found);
    }
    return (ff_known_residence){(int)found.city, found.version};
}

ff_known_residence ff_residences_find(ff_residences *residences, ff_role role, const ff_id *id) {
    return find(residences, hash_of(role, id));
}

void ff_residences_find_senders(ff_residences *residences, const ff_ping *pings, size_t count,
                                int8_t *cities) {
    uint64_t hashes[LOOK_AHEAD];
    for (size_t i = 0; i < count + LOOK_AHEAD; i++) {
        uint64_t *hash = &hashes[i % LOOK_AHEAD];
        if (i >= LOOK_AHEAD) {
            cities[i - LOOK_AHEAD] = (int8_t)find(residences, *hash).city;
        }
        if (i < count) {
            *hash = hash_of(FF_DRIVER, &pings[i].driver_id);
            __builtin_prefetch(residences->sets[*hash & residences->set_mask]);
        }
    }
}

void ff_residences_note(ff_residences *residences, ff_role role, const ff_id *id, int city,
                        int64_t version) {
    uint64_t hash = hash_of(role, id);
    entry *set = residences->sets[hash & residences->set_mask];
    entry item = {print_of(hash), (uint64_t)version & VERSION_MAX, (uint8_t)city};
    put_first(set, way_of(set, item.print), item);
}
