// Vectors, quaternions, matrices, poses and AABBs. Vector, Symmetric and Quaternion are templates,
// so that the same expressions serve one double or eight SIMD lanes.
#pragma once
#include <cmath>

namespace velora {

template <class T> struct Vector {
    T x, y, z;
    Vector operator+(const Vector& o) const { return {x + o.x, y + o.y, z + o.z}; }
    Vector operator-(const Vector& o) const { return {x - o.x, y - o.y, z - o.z}; }
    Vector operator-() const { return {-x, -y, -z}; }
    Vector operator*(const T& s) const { return {x * s, y * s, z * s}; }
    void operator+=(const Vector& o) { *this = *this + o; }
    void operator-=(const Vector& o) { *this = *this - o; }
    void operator*=(const T& s) { *this = *this * s; }
    // The order for sorting: by z, then y, then x.
    bool operator<(const Vector& o) const { return z != o.z ? z < o.z : y != o.y ? y < o.y : x < o.x; }
    Vector mul_elements(const Vector& o) const { return {x * o.x, y * o.y, z * o.z}; }
    T dot(const Vector& o) const { return x * o.x + y * o.y + z * o.z; }
    Vector cross(const Vector& o) const {
        return {y * o.z - z * o.y, z * o.x - x * o.z, x * o.y - y * o.x};
    }
    T length_squared() const { return dot(*this); }
    T length() const { return std::sqrt(length_squared()); }
    T at(int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    Vector normalized_or(const Vector& fallback) const {
        T size = length_squared();
        return size > 1e-200 ? *this * (1 / std::sqrt(size)) : fallback;
    }
    // The part of this that is perpendicular to a unit vector.
    Vector reject(const Vector& unit) const { return *this - unit * dot(unit); }
    Vector perpendicular() const {
        const Vector other = std::fabs(x) > std::fabs(z) ? Vector{-y, x, 0} : Vector{0, -z, y};
        return other.normalized_or({1, 0, 0});
    }
    Vector abs() const { return {std::fabs(x), std::fabs(y), std::fabs(z)}; }
    // Zeroes the components whose magnitude is no more than `least`.
    Vector flushed(const T& least) const {
        const Vector size = abs();
        return {size.x > least ? x : 0, size.y > least ? y : 0, size.z > least ? z : 0};
    }
    Vector min(const Vector& o) const {
        return {x < o.x ? x : o.x, y < o.y ? y : o.y, z < o.z ? z : o.z};
    }
    Vector max(const Vector& o) const {
        return {x > o.x ? x : o.x, y > o.y ? y : o.y, z > o.z ? z : o.z};
    }
    int longest_axis() const { return x >= y && x >= z ? 0 : y >= z ? 1 : 2; }
};

template <class T> struct Symmetric {
    T xx, yy, zz, xy, xz, yz;
    __attribute__((always_inline)) Vector<T> apply(const Vector<T>& v) const {
        return {xx * v.x + xy * v.y + xz * v.z, xy * v.x + yy * v.y + yz * v.z,
                xz * v.x + yz * v.y + zz * v.z};
    }
    Symmetric operator+(const Symmetric& o) const {
        return {xx + o.xx, yy + o.yy, zz + o.zz, xy + o.xy, xz + o.xz, yz + o.yz};
    }
};

using Vec3 = Vector<double>;
using Sym3 = Symmetric<double>;
inline Vec3 vec3(double x, double y, double z) { return {x, y, z}; }
inline Vec3 splat3(double s) { return {s, s, s}; }
inline Vec3 unit_axis(int axis) { return {double(axis == 0), double(axis == 1), double(axis == 2)}; }
inline Sym3 sym3(double xx, double yy, double zz, double xy, double xz, double yz) {
    return {xx, yy, zz, xy, xz, yz};
}

// A velocity with an angular velocity, or a force with a torque: a spatial vector.
struct Vec6 {
    Vec3 linear, angular;
    Vec6 operator+(const Vec6& o) const { return {linear + o.linear, angular + o.angular}; }
    Vec6 operator-(const Vec6& o) const { return {linear - o.linear, angular - o.angular}; }
    Vec6 operator*(double s) const { return {linear * s, angular * s}; }
    void operator+=(const Vec6& o) { *this = *this + o; }
    void operator-=(const Vec6& o) { *this = *this - o; }
    double dot(const Vec6& o) const { return linear.dot(o.linear) + angular.dot(o.angular); }
};
inline Vec6 vec6(const Vec3& linear, const Vec3& angular) { return {linear, angular}; }

struct Packed3 {
    float x, y, z;
    Vec3 unpack() const { return {x, y, z}; }
};
inline Packed3 pack(const Vec3& v) { return {float(v.x), float(v.y), float(v.z)}; }

struct Mat3 {
    Vec3 x, y, z;  // columns
    Vec3 apply(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
    Vec3 apply_inverse(const Vec3& v) const { return {x.dot(v), y.dot(v), z.dot(v)}; }
    Vec3 column(int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    Mat3 abs() const { return {x.abs(), y.abs(), z.abs()}; }
    // M S M^T
    Sym3 transform(const Sym3& s) const {
        Vec3 a{x.x, y.x, z.x}, b{x.y, y.y, z.y}, c{x.z, y.z, z.z};
        Vec3 sa = s.apply(a), sb = s.apply(b), sc = s.apply(c);
        return {a.dot(sa), b.dot(sb), c.dot(sc), a.dot(sb), a.dot(sc), b.dot(sc)};
    }
};

template <class T> struct Quaternion {
    Vector<T> v;
    T w;
    Quaternion operator*(const Quaternion& o) const {
        return {o.v * w + v * o.w + v.cross(o.v), w * o.w - v.dot(o.v)};
    }
    Quaternion inverse() const { return {-v, w}; }
    Quaternion scaled(const T& s) const { return {v * s, w * s}; }
    T length_squared() const { return v.length_squared() + w * w; }
    Quaternion normalized() const { return scaled(1 / std::sqrt(length_squared())); }
    Vector<T> apply(const Vector<T>& p) const {
        Vector<T> once = v.cross(p), twice = once + once;
        return p + twice * w + v.cross(twice);
    }
    Vector<T> apply_inverse(const Vector<T>& p) const { return inverse().apply(p); }
    // apply(p) - p, computed directly so that a small rotation keeps its precision.
    Vector<T> displacement_of(const Vector<T>& p) const {
        Vector<T> once = v.cross(p), twice = once + once;
        return twice * w + v.cross(twice);
    }
    Mat3 matrix() const {
        double x = v.x, y = v.y, z = v.z;
        return {{1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)},
                {2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)},
                {2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)}};
    }
};
using Quat = Quaternion<double>;
inline Quat quat(const Vec3& v, double w) { return {v, w}; }

struct Pose {
    Vec3 position;
    Quat rotation;
    Vec3 apply(const Vec3& p) const { return position + rotation.apply(p); }
    Vec3 apply_inverse(const Vec3& p) const { return rotation.apply_inverse(p - position); }
    Pose operator*(const Pose& o) const { return {apply(o.position), rotation * o.rotation}; }
    Pose relative_to(const Pose& o) const {
        return {o.rotation.apply_inverse(position - o.position), o.rotation.inverse() * rotation};
    }
};

struct AABB {
    Vec3 low, high;
    bool overlaps(const AABB& o) const {
        typedef double Two __attribute__((vector_size(16)));
        const auto fits = (Two{low.x, low.y} <= Two{o.high.x, o.high.y}) &
                          (Two{o.low.x, o.low.y} <= Two{high.x, high.y}) &
                          (Two{low.z, o.low.z} <= Two{o.high.z, high.z});
        return fits[0] & fits[1] & 1;
    }
    bool contains(const AABB& o) const {
        return (low.x <= o.low.x) & (o.high.x <= high.x) & (low.y <= o.low.y) &
               (o.high.y <= high.y) & (low.z <= o.low.z) & (o.high.z <= high.z);
    }
    // From a point to the nearest point of the box: 0 inside it.
    double distance_squared(const Vec3& p) const { return (p.max(low).min(high) - p).length_squared(); }
    AABB merged(const AABB& o) const { return {low.min(o.low), high.max(o.high)}; }
    AABB including(const Vec3& p) const { return {low.min(p), high.max(p)}; }
    AABB expanded(double by) const { return {low - splat3(by), high + splat3(by)}; }
    AABB swept(const Vec3& by) const { return merged({low + by, high + by}); }
    Vec3 center() const { return (low + high) * 0.5; }
    Vec3 size() const { return high - low; }
};
inline AABB aabb_around(const Vec3& center, const Vec3& half) { return {center - half, center + half}; }
inline AABB empty_aabb() { return {splat3(1e300), splat3(-1e300)}; }

// Three multipliers for hashing. Any large odd numbers work: they spread a change over all 64 bits.
constexpr unsigned long long hash_multiplier(int index) {
    return index == 0 ? 0x9E3779B97F4A7C15 : index == 1 ? 0xD1B54A32D192ED03 : 0x8CB92BA72F3D8DD7;
}

}  // namespace velora
