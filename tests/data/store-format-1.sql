-- A store as tune wrote it on an H100, dumped by sqlite3.
PRAGMA application_id = 1399876688;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE timings (
    problem TEXT NOT NULL,
    device TEXT NOT NULL,
    gpu TEXT NOT NULL,
    compiler TEXT NOT NULL,
    method TEXT NOT NULL,
    kernel TEXT NOT NULL,
    status TEXT NOT NULL,
    time_us REAL,
    record TEXT NOT NULL,
    measured_at TEXT NOT NULL,
    PRIMARY KEY (problem, device, gpu, compiler, method, kernel)
);
INSERT INTO timings VALUES('{"op":"sum","shape":[8,151936],"axes":[1],"strides":[151936,1],"dtype":"f32","out_dtype":"f32","accumulator":"f32"}','h100 (sm_90a, 132)','NVIDIA H100 80GB HBM3','cddf9bd3a594f4a8c3b6a95ea69e8817','{"cache":"cold","launch":"graph","samples":25,"precision":0.005}','5bc507a8fc39a9e5453adacddf4e56a4','ok',4.2000000000000001776,'{"split":{"splits":16,"chunk":9504},"schedule":{"pattern":"rows","block_size":512,"lanes":512,"unroll":5,"finish":"single_launch"},"estimate_us":4.247,"status":"ok","time_us":4.2,"low_us":4.184,"high_us":4.222,"min_us":4.125,"max_us":4.267,"spread":0.011,"samples":25,"floor_us":3.38}','2027-01-02T07:56:26Z');
INSERT INTO timings VALUES('{"op":"sum","shape":[8,151936],"axes":[1],"strides":[151936,1],"dtype":"f32","out_dtype":"f32","accumulator":"f32"}','h100 (sm_90a, 132)','NVIDIA H100 80GB HBM3','cddf9bd3a594f4a8c3b6a95ea69e8817','{"cache":"cold","launch":"graph","samples":25,"precision":0.005}','4a0d08e00aba68b8b1b5770a35abc445','ok',7.0220000000000002415,'{"split":{"splits":1,"chunk":151936},"schedule":{"pattern":"rows","block_size":1024,"lanes":1024,"unroll":8,"finish":"none"},"estimate_us":7.456,"status":"ok","time_us":7.022,"low_us":6.993,"high_us":7.048,"min_us":6.993,"max_us":7.048,"spread":0.004,"samples":3,"floor_us":3.38}','2027-01-02T07:56:26Z');
INSERT INTO timings VALUES('{"op":"sum","shape":[8,151936],"axes":[1],"strides":[151936,1],"dtype":"f32","out_dtype":"f32","accumulator":"f32"}','h100 (sm_90a, 132)','NVIDIA H100 80GB HBM3','cddf9bd3a594f4a8c3b6a95ea69e8817','{"cache":"cold","launch":"graph","samples":25,"precision":0.005}','fd0424b2a3193006f8a7fd402c570652','ok',4.2220000000000004192,'{"split":{"splits":16,"chunk":9496},"schedule":{"pattern":"rows","block_size":512,"lanes":512,"unroll":5,"finish":"single_launch"},"estimate_us":4.247,"status":"ok","time_us":4.222,"low_us":4.203,"high_us":4.232,"min_us":4.132,"max_us":4.271,"spread":0.009,"samples":25,"floor_us":3.38}','2027-01-02T07:56:26Z');
INSERT INTO timings VALUES('{"op":"sum","shape":[8,151936],"axes":[1],"strides":[151936,1],"dtype":"f32","out_dtype":"f32","accumulator":"f32"}','h100 (sm_90a, 132)','NVIDIA H100 80GB HBM3','cddf9bd3a594f4a8c3b6a95ea69e8817','{"cache":"cold","launch":"graph","samples":25,"precision":0.005}','8f2b47bd1375eb0af5bc36e112a42709','ok',4.2370000000000000994,'{"split":{"splits":49,"chunk":3104},"schedule":{"pattern":"rows","block_size":128,"lanes":128,"unroll":7,"finish":"single_launch"},"estimate_us":4.266,"status":"ok","time_us":4.237,"low_us":4.216,"high_us":4.26,"min_us":4.169,"max_us":4.301,"spread":0.013,"samples":25,"floor_us":3.38}','2027-01-02T07:56:26Z');
INSERT INTO timings VALUES('{"op":"sum","shape":[8,151936],"axes":[1],"strides":[151936,1],"dtype":"f32","out_dtype":"f32","accumulator":"f32"}','h100 (sm_90a, 132)','NVIDIA H100 80GB HBM3','cddf9bd3a594f4a8c3b6a95ea69e8817','{"cache":"cold","launch":"graph","samples":25,"precision":0.005}','dcd075b7a46c7a356e1bb9118d92525d','ok',4.1929999999999996163,'{"split":{"splits":33,"chunk":4608},"schedule":{"pattern":"rows","block_size":256,"lanes":256,"unroll":5,"finish":"single_launch"},"estimate_us":4.269,"status":"ok","time_us":4.193,"low_us":4.189,"high_us":4.206,"min_us":4.148,"max_us":4.284,"spread":0.009,"samples":25,"floor_us":3.38}','2027-01-02T07:56:26Z');
INSERT INTO timings VALUES('{"op":"sum","shape":[8,151936],"axes":[1],"strides":[151936,1],"dtype":"f32","out_dtype":"f32","accumulator":"f32"}','h100 (sm_90a, 132)','NVIDIA H100 80GB HBM3','cddf9bd3a594f4a8c3b6a95ea69e8817','{"cache":"cold","launch":"graph","samples":25,"precision":0.005}','60feea89fb274cf1e905822138946a44','ok',4.2389999999999998792,'{"split":{"splits":49,"chunk":3104},"schedule":{"pattern":"rows","block_size":256,"lanes":256,"unroll":4,"finish":"single_launch"},"estimate_us":4.278,"status":"ok","time_us":4.239,"low_us":4.185,"high_us":4.262,"min_us":4.157,"max_us":4.307,"spread":0.021,"samples":25,"floor_us":3.38}','2027-01-02T07:56:26Z');
COMMIT;
