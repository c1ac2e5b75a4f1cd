/* Runs a level, reports each joint that breaks, and prints the state hash, as `velora run` does.
 * In runtimes/c, once the library is built:
 *
 *     cc example/run.c -Iinclude build/libvelora.a -lstdc++ -lm -pthread -o build/run
 *     build/run ../../cave.level.json 5
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "velora.h"

/* The whole file, for the caller to free; or NULL. */
static char* read_file(const char* path, size_t* length) {
    FILE* file = fopen(path, "rb");
    if (!file) return NULL;
    const long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char* text = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size + 1) : NULL;
    if (text) *length = fread(text, 1, (size_t)size, file);
    fclose(file);
    return text;
}

static VeloraStatus play(VeloraWorld* world, double seconds) {
    VeloraWorldState state;
    VeloraStatus status = velora_world_state(world, &state);
    if (status != VELORA_OK) return status;
    const double step = state.fixed_step > 0 ? state.fixed_step : 1.0 / 120;
    const long steps = lrint(seconds / step);
    status = velora_listen(world, 1u << VELORA_JOINT_BREAK);
    for (long done = 0; done < steps && status == VELORA_OK; done++) {
        status = velora_step_once(world, step);
        VeloraEvent event;
        int32_t count;
        while (velora_take_events(world, &event, 1, &count) == VELORA_OK && count == 1) {
            printf("A joint broke in step %ld, under %.0f N.\n", done + 1, event.impulse / step);
        }
    }
    return status;
}

int main(int argc, char** argv) {
    if (argc != 3) {
        fprintf(stderr, "Usage: run WORLD.json SECONDS\n");
        return 2;
    }
    size_t length = 0;
    char* text = read_file(argv[1], &length);
    if (!text) {
        perror(argv[1]);
        return 1;
    }
    VeloraWorld* world = velora_create();
    char hash[33];
    VeloraStatus status = velora_load(world, text, length);
    free(text);
    if (status == VELORA_OK) status = play(world, atof(argv[2]));
    if (status == VELORA_OK) status = velora_state_hash(world, hash);
    if (status == VELORA_OK) {
        printf("State hash: %s\n", hash);
    } else {
        fprintf(stderr, "Error: %s\n", velora_error(world));
    }
    velora_destroy(world);
    return status != VELORA_OK;
}
