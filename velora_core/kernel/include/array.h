// Containers. They hand out pointers, because Cython turns C++ references into copies.
#pragma once
#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace velora {

template <class T> struct Array {
    std::vector<T> items;
    int size() const { return int(items.size()); }
    T& operator[](int index) { return items[index]; }
    T* ref(int index) { return items.data() + index; }
    T* begin() { return items.data(); }
    T* end() { return items.data() + items.size(); }
    T* add() { return &items.emplace_back(); }  // zeroed
    void append(const T& item) { items.push_back(item); }
    T pop() {
        T last = items.back();
        items.pop_back();
        return last;
    }
    void reset(int index) { items[index] = T(); }  // zeroed
    void resize(int count) { items.resize(count); }
    // Grows to at least `count`, discarding the contents so that old and new are never both
    // allocated.
    void reserve_scratch(int count) {
        if (count <= size()) return;
        release();
        items.resize(count + count / 8);
    }
    void fill(int count, const T& item) { items.assign(count, item); }
    void release() { std::vector<T>().swap(items); }
    void clear() { items.clear(); }
    void take_from(Array* other) {
        items.insert(items.end(), other->items.begin(), other->items.end());
        other->clear();
    }
    void swap(Array* other) { items.swap(other->items); }
    // For keys that all differ. It allocates nothing.
    void sort_by_key() { std::sort(begin(), end(), by_key); }
    // For keys that may tie, whose order must not depend on the standard library.
    void stable_sort_by_key() { std::stable_sort(begin(), end(), by_key); }
    // For an array that is sorted by key.
    T* place_of(std::uint64_t key) {
        return std::partition_point(begin(), end(), [key](const T& item) { return item.key < key; });
    }
    T* find(std::uint64_t key) {
        T* place = place_of(key);
        return place != end() && place->key == key ? place : nullptr;
    }
    void add_by_key(std::uint64_t key) {
        items.emplace(items.begin() + (place_of(key) - begin()))->key = key;
    }
    void remove(T* item) { items.erase(items.begin() + (item - begin())); }
    static bool by_key(const T& a, const T& b) { return a.key < b.key; }
};

// One object on the heap, or none. Its address stays the same when its owner moves.
template <class T> struct Owned {
    std::unique_ptr<T> item;
    T* get() const { return item.get(); }
    T* make() {  // zeroed
        item.reset(new T());
        return get();
    }
};

// A map from strings of bytes to indices.
struct Names {
    std::map<std::vector<char>, int> items;
    int find(const char* name, int length) const {
        const auto place = items.find(std::vector<char>(name, name + length));
        return place == items.end() ? -1 : place->second;
    }
    void set(const char* name, int length, int index) {
        items[std::vector<char>(name, name + length)] = index;
    }
    void erase(const char* name, int length) { items.erase(std::vector<char>(name, name + length)); }
};

}  // namespace velora
