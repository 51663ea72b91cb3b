# Made by scripts/record-demo.mjs.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: metal-1
      uid: d4ca4d4a-8cde-45c6-a2f5-17b2dd85e372
      resourceVersion: "268"
      creationTimestamp: 2026-12-29T22:27:45Z
      labels:
        kubernetes.io/hostname: metal-1
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-1
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-1/ac157bef-e974-40e4-90ef-c205f38b5f7d
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:45Z
          lastTransitionTime: 2026-12-29T22:27:45Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:45Z
          lastTransitionTime: 2026-12-29T22:27:45Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:45Z
          lastTransitionTime: 2026-12-29T22:27:45Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2026-12-29T22:27:45Z
          lastTransitionTime: 2026-12-29T22:27:45Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: metal-2
      uid: 9f27ba55-7894-45c6-9b85-0e963e2724f0
      resourceVersion: "270"
      creationTimestamp: 2026-12-29T22:27:45Z
      labels:
        kubernetes.io/hostname: metal-2
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-2
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-2/4ea04ade-a102-48c9-a991-59bf8dc160a3
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:45Z
          lastTransitionTime: 2026-12-29T22:27:45Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:45Z
          lastTransitionTime: 2026-12-29T22:27:45Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:45Z
          lastTransitionTime: 2026-12-29T22:27:45Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2026-12-29T22:27:45Z
          lastTransitionTime: 2026-12-29T22:27:45Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: metal-3
      uid: 02caadd5-435a-4d0e-9372-5b5e327c539c
      resourceVersion: "337"
      creationTimestamp: 2026-12-29T22:27:45Z
      deletionTimestamp: 2026-12-29T22:27:46Z
      deletionGracePeriodSeconds: 0
      labels:
        kubernetes.io/hostname: metal-3
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-3
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-3/b1f42375-a645-489f-ba8a-571826b59ade
      taints:
        - key: node.kubernetes.io/unreachable
          effect: NoExecute
          timeAdded: 2026-12-29T22:27:58Z
        - key: node.kubernetes.io/unreachable
          effect: NoSchedule
          timeAdded: 2026-12-29T22:27:58Z
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-29T22:27:46Z
          lastTransitionTime: 2026-12-29T22:27:58Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: DiskPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-29T22:27:46Z
          lastTransitionTime: 2026-12-29T22:27:58Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: PIDPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-29T22:27:46Z
          lastTransitionTime: 2026-12-29T22:27:58Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: Ready
          status: Unknown
          lastHeartbeatTime: 2026-12-29T22:27:46Z
          lastTransitionTime: 2026-12-29T22:27:58Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: worker-1
      uid: 354fc4a2-f938-402c-8816-b735df71135e
      resourceVersion: "246"
      creationTimestamp: 2026-12-29T22:27:43Z
      labels:
        kubernetes.io/hostname: worker-1
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-013029f9e83d15b3d
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: worker-2
      uid: 13b043a3-43a8-4e9e-b203-4b3e09ca2a6e
      resourceVersion: "348"
      creationTimestamp: 2026-12-29T22:27:43Z
      labels:
        kubernetes.io/hostname: worker-2
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-01ce9fa3f65c172f1
      taints:
        - key: node.kubernetes.io/unreachable
          effect: NoSchedule
          timeAdded: 2026-12-29T22:27:59Z
        - key: node.kubernetes.io/unreachable
          effect: NoExecute
          timeAdded: 2026-12-29T22:27:59Z
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:59Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: DiskPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:59Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: PIDPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:59Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: Ready
          status: Unknown
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:59Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
      volumesInUse:
        - kubernetes.io/csi/ebs.csi.aws.com^vol-0a9019c35e7c893e1
      volumesAttached:
        - name: kubernetes.io/csi/ebs.csi.aws.com^vol-0a9019c35e7c893e1
          devicePath: ""
  - metadata:
      name: worker-3
      uid: 80c39851-2694-4548-8fe6-1f90d2dc15dd
      resourceVersion: "244"
      creationTimestamp: 2026-12-29T22:27:43Z
      labels:
        kubernetes.io/hostname: worker-3
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-01a093e229c85a7d0
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2026-12-29T22:27:43Z
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
---
apiVersion: coordination.k8s.io/v1
kind: LeaseList
items:
  - metadata:
      name: metal-1
      namespace: kube-node-lease
      uid: 8a374231-3b46-4a2c-bb0d-4ca2a1dd8c66
      resourceVersion: "383"
      creationTimestamp: 2026-12-29T22:27:45Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-1
          uid: d4ca4d4a-8cde-45c6-a2f5-17b2dd85e372
    spec:
      holderIdentity: metal-1
      leaseDurationSeconds: 12
      renewTime: 2026-12-29T22:28:10.577000Z
  - metadata:
      name: metal-2
      namespace: kube-node-lease
      uid: 83de8549-57c1-41c6-a0ff-746937f5aa1d
      resourceVersion: "384"
      creationTimestamp: 2026-12-29T22:27:45Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-2
          uid: 9f27ba55-7894-45c6-9b85-0e963e2724f0
    spec:
      holderIdentity: metal-2
      leaseDurationSeconds: 12
      renewTime: 2026-12-29T22:28:10.577000Z
  - metadata:
      name: metal-3
      namespace: kube-node-lease
      uid: ed974362-6b4d-452b-95d4-530d0b6992b1
      resourceVersion: "265"
      creationTimestamp: 2026-12-29T22:27:45Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-3
          uid: 02caadd5-435a-4d0e-9372-5b5e327c539c
    spec:
      holderIdentity: metal-3
      leaseDurationSeconds: 12
      renewTime: 2026-12-29T22:27:45.762000Z
  - metadata:
      name: worker-1
      namespace: kube-node-lease
      uid: c4023683-a687-4d5c-b9de-8e4a6697453d
      resourceVersion: "382"
      creationTimestamp: 2026-12-29T22:27:43Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-1
          uid: 354fc4a2-f938-402c-8816-b735df71135e
    spec:
      holderIdentity: worker-1
      leaseDurationSeconds: 12
      renewTime: 2026-12-29T22:28:10.577000Z
  - metadata:
      name: worker-2
      namespace: kube-node-lease
      uid: 8dfcdc5c-56a1-44e2-9fa6-f4d389066ce6
      resourceVersion: "294"
      creationTimestamp: 2026-12-29T22:27:43Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-2
          uid: 13b043a3-43a8-4e9e-b203-4b3e09ca2a6e
    spec:
      holderIdentity: worker-2
      leaseDurationSeconds: 12
      renewTime: 2026-12-29T22:27:46.300000Z
  - metadata:
      name: worker-3
      namespace: kube-node-lease
      uid: c2cc2aff-d159-4ef8-bb0a-dd1b0e0a6c55
      resourceVersion: "385"
      creationTimestamp: 2026-12-29T22:27:43Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-3
          uid: 80c39851-2694-4548-8fe6-1f90d2dc15dd
    spec:
      holderIdentity: worker-3
      leaseDurationSeconds: 12
      renewTime: 2026-12-29T22:28:10.577000Z
---
apiVersion: v1
kind: NamespaceList
items:
  - metadata:
      name: default
      uid: bc61165d-ff17-454b-82be-7c12875cea0c
      resourceVersion: "8"
      creationTimestamp: 2026-12-29T22:27:41Z
      labels:
        kubernetes.io/metadata.name: default
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-node-lease
      uid: 45b86acb-f254-49eb-8bbb-627f5bce32e0
      resourceVersion: "11"
      creationTimestamp: 2026-12-29T22:27:41Z
      labels:
        kubernetes.io/metadata.name: kube-node-lease
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-public
      uid: 8fca74c2-9a33-4606-9f45-33fe9c827749
      resourceVersion: "6"
      creationTimestamp: 2026-12-29T22:27:41Z
      labels:
        kubernetes.io/metadata.name: kube-public
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-system
      uid: 933dabd7-29f1-4fe8-9cf2-6373b6158212
      resourceVersion: "5"
      creationTimestamp: 2026-12-29T22:27:41Z
      labels:
        kubernetes.io/metadata.name: kube-system
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: openshift-machine-api
      uid: bbcabd79-0f48-4140-b4c4-e0b7259a2b80
      resourceVersion: "216"
      creationTimestamp: 2026-12-29T22:27:43Z
      labels:
        kubernetes.io/metadata.name: openshift-machine-api
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: shop
      uid: 61bdc966-4611-43e9-8803-79870d9411ea
      resourceVersion: "215"
      creationTimestamp: 2026-12-29T22:27:43Z
      labels:
        kubernetes.io/metadata.name: shop
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
---
apiVersion: v1
kind: PodList
items:
  - metadata:
      name: postgres-0
      generateName: postgres-
      namespace: shop
      uid: 0c1887dd-2d72-4d40-8358-2bfe48f04511
      resourceVersion: "355"
      generation: 2
      creationTimestamp: 2026-12-29T22:27:46Z
      deletionTimestamp: 2026-12-29T22:28:06Z
      deletionGracePeriodSeconds: 5
      labels:
        app: postgres
        apps.kubernetes.io/pod-index: "0"
        controller-revision-hash: postgres-7f9544d957
        statefulset.kubernetes.io/pod-name: postgres-0
      ownerReferences:
        - apiVersion: apps/v1
          kind: StatefulSet
          name: postgres
          uid: dedd8399-43ec-4db0-88f6-64e85a11e778
          controller: true
          blockOwnerDeletion: true
    spec:
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: data-postgres-0
      containers:
        - name: postgres
          image: registry.example/postgres:1.0
          resources: {}
          volumeMounts:
            - name: data
              mountPath: /data
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 5
      dnsPolicy: ClusterFirst
      nodeSelector:
        pool: worker
      nodeName: worker-2
      securityContext: {}
      hostname: postgres-0
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values:
                      - worker-2
      schedulerName: default-scheduler
      tolerations:
        - key: node.kubernetes.io/not-ready
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
      priority: 0
      enableServiceLinks: true
      preemptionPolicy: PreemptLowerPriority
    status:
      phase: Running
      conditions:
        - type: Initialized
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2026-12-29T22:27:46Z
        - type: ContainersReady
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2026-12-29T22:27:46Z
        - type: Ready
          status: "False"
          lastProbeTime: null
          lastTransitionTime: 2026-12-29T22:27:59Z
        - type: PodScheduled
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2026-12-29T22:27:46Z
        - type: DisruptionTarget
          observedGeneration: 1
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2026-12-29T22:28:01Z
          reason: DeletionByTaintManager
          message: "Taint manager: deleting due to NoExecute taint"
      startTime: 2026-12-29T22:27:46Z
      containerStatuses:
        - name: postgres
          state:
            running:
              startedAt: 2026-12-29T22:27:46Z
          lastState: {}
          ready: true
          restartCount: 0
          image: registry.example/postgres:1.0
          imageID: ""
          started: true
      qosClass: BestEffort
---
apiVersion: v1
kind: EventList
items:
  - metadata:
      name: metal-1.18f5d9f38582fe9d
      namespace: default
      uid: 51fd719a-7ca6-44dc-84b7-6e2c5fee2860
      resourceVersion: "278"
      creationTimestamp: 2026-12-29T22:27:46Z
    involvedObject:
      kind: Node
      name: metal-1
      uid: d4ca4d4a-8cde-45c6-a2f5-17b2dd85e372
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-1 event: Registered Node metal-1 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-29T22:27:46Z
    lastTimestamp: 2026-12-29T22:27:46Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: metal-2.18f5d9f385828388
      namespace: default
      uid: 5f7547d5-8361-403c-9e7a-bb8ee63c658f
      resourceVersion: "276"
      creationTimestamp: 2026-12-29T22:27:46Z
    involvedObject:
      kind: Node
      name: metal-2
      uid: 9f27ba55-7894-45c6-9b85-0e963e2724f0
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-2 event: Registered Node metal-2 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-29T22:27:46Z
    lastTimestamp: 2026-12-29T22:27:46Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: metal-3.18f5d9f38582e75e
      namespace: default
      uid: 4a5047b1-e311-4d54-89f6-6a581757a0c5
      resourceVersion: "277"
      creationTimestamp: 2026-12-29T22:27:46Z
    involvedObject:
      kind: Node
      name: metal-3
      uid: 02caadd5-435a-4d0e-9372-5b5e327c539c
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-3 event: Registered Node metal-3 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-29T22:27:46Z
    lastTimestamp: 2026-12-29T22:27:46Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: worker-1.18f5d9f30e2f5cad
      namespace: default
      uid: 7b75b549-9379-4ea9-885f-acdfbe2d9b90
      resourceVersion: "249"
      creationTimestamp: 2026-12-29T22:27:44Z
    involvedObject:
      kind: Node
      name: worker-1
      uid: 354fc4a2-f938-402c-8816-b735df71135e
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-1 event: Registered Node worker-1 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-29T22:27:44Z
    lastTimestamp: 2026-12-29T22:27:44Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: worker-2.18f5d9f30e2f01ff
      namespace: default
      uid: ec2f4cd4-6889-4d17-839f-1bfa9c668651
      resourceVersion: "248"
      creationTimestamp: 2026-12-29T22:27:44Z
    involvedObject:
      kind: Node
      name: worker-2
      uid: 13b043a3-43a8-4e9e-b203-4b3e09ca2a6e
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-2 event: Registered Node worker-2 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-29T22:27:44Z
    lastTimestamp: 2026-12-29T22:27:44Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: worker-2.18f5d9f6909daee6
      namespace: default
      uid: fd6e7172-8909-4315-9570-880b1f120475
      resourceVersion: "344"
      creationTimestamp: 2026-12-29T22:27:59Z
    involvedObject:
      kind: Node
      name: worker-2
      uid: 13b043a3-43a8-4e9e-b203-4b3e09ca2a6e
      apiVersion: v1
    reason: NodeNotReady
    message: "Node worker-2 status is now: NodeNotReady"
    source:
      component: node-controller
    firstTimestamp: 2026-12-29T22:27:59Z
    lastTimestamp: 2026-12-29T22:27:59Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: worker-3.18f5d9f30e1df14c
      namespace: default
      uid: 69efb663-10e0-4dfe-b134-6b54f0b76695
      resourceVersion: "247"
      creationTimestamp: 2026-12-29T22:27:44Z
    involvedObject:
      kind: Node
      name: worker-3
      uid: 80c39851-2694-4548-8fe6-1f90d2dc15dd
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-3 event: Registered Node worker-3 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-29T22:27:44Z
    lastTimestamp: 2026-12-29T22:27:44Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: postgres-0.18f5d9f38c48cc80
      namespace: shop
      uid: 7a7be2a5-5355-44a1-9bc3-b5be1b293ac8
      resourceVersion: "288"
      creationTimestamp: 2026-12-29T22:27:46Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 0c1887dd-2d72-4d40-8358-2bfe48f04511
      apiVersion: v1
      resourceVersion: "284"
    reason: Scheduled
    message: Successfully assigned shop/postgres-0 to worker-2
    source: {}
    firstTimestamp: null
    lastTimestamp: null
    type: Normal
    eventTime: 2026-12-29T22:27:46.258224Z
    action: Binding
    reportingComponent: default-scheduler
    reportingInstance: default-scheduler-vm
  - metadata:
      name: postgres-0.18f5d9f3b00ecaf5
      namespace: shop
      uid: dc847b08-d87f-4b71-8751-4719d684a107
      resourceVersion: "300"
      creationTimestamp: 2026-12-29T22:27:46Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 0c1887dd-2d72-4d40-8358-2bfe48f04511
      apiVersion: v1
      resourceVersion: "287"
    reason: SuccessfulAttachVolume
    message: 'AttachVolume.Attach succeeded for volume
      "pvc-7943f314-3b11-4f94-bece-44c5027f0785" '
    source:
      component: attachdetach-controller
    firstTimestamp: 2026-12-29T22:27:46Z
    lastTimestamp: 2026-12-29T22:27:46Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: attachdetach-controller
    reportingInstance: ""
  - metadata:
      name: postgres-0.18f5d9f6912c9fee
      namespace: shop
      uid: 662709fe-7b3c-4c2c-af56-a7d4b108fdca
      resourceVersion: "345"
      creationTimestamp: 2026-12-29T22:27:59Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 0c1887dd-2d72-4d40-8358-2bfe48f04511
      apiVersion: v1
      resourceVersion: "302"
    reason: NodeNotReady
    message: Node is not ready
    source:
      component: node-controller
    firstTimestamp: 2026-12-29T22:27:59Z
    lastTimestamp: 2026-12-29T22:27:59Z
    count: 1
    type: Warning
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: postgres-0.18f5d9f70ced5451
      namespace: shop
      uid: cde6aa1c-5175-420b-8b8d-43b5ea4407a6
      resourceVersion: "353"
      creationTimestamp: 2026-12-29T22:28:01Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      apiVersion: v1
    reason: TaintManagerEviction
    message: Marking for deletion Pod shop/postgres-0
    source:
      component: taint-eviction-controller
    firstTimestamp: 2026-12-29T22:28:01Z
    lastTimestamp: 2026-12-29T22:28:01Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: taint-eviction-controller
    reportingInstance: ""
  - metadata:
      name: postgres.18f5d9f38b838c03
      namespace: shop
      uid: d4bedc5b-e11e-44c8-91d8-a21c1e59186a
      resourceVersion: "285"
      creationTimestamp: 2026-12-29T22:27:46Z
    involvedObject:
      kind: StatefulSet
      namespace: shop
      name: postgres
      uid: dedd8399-43ec-4db0-88f6-64e85a11e778
      apiVersion: apps/v1
      resourceVersion: "282"
    reason: SuccessfulCreate
    message: create Pod postgres-0 in StatefulSet postgres successful
    source:
      component: statefulset-controller
    firstTimestamp: 2026-12-29T22:27:46Z
    lastTimestamp: 2026-12-29T22:27:46Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: statefulset-controller
    reportingInstance: ""
---
apiVersion: v1
kind: PersistentVolumeList
items:
  - metadata:
      name: pvc-7943f314-3b11-4f94-bece-44c5027f0785
      uid: 0c46b44a-4118-4d69-b20c-b4228c000faf
      resourceVersion: "243"
      creationTimestamp: 2026-12-29T22:27:43Z
      annotations:
        pv.kubernetes.io/provisioned-by: ebs.csi.aws.com
      finalizers:
        - kubernetes.io/pv-protection
    spec:
      capacity:
        storage: 20Gi
      csi:
        driver: ebs.csi.aws.com
        volumeHandle: vol-0a9019c35e7c893e1
      accessModes:
        - ReadWriteOnce
      claimRef:
        kind: PersistentVolumeClaim
        namespace: shop
        name: data-postgres-0
        uid: f26893fa-ab0e-49e2-b583-695310acc7d8
        apiVersion: v1
        resourceVersion: "241"
      persistentVolumeReclaimPolicy: Delete
      storageClassName: ebs.csi.aws.com
      volumeMode: Filesystem
    status:
      phase: Bound
      lastPhaseTransitionTime: 2026-12-29T22:27:43Z
---
apiVersion: v1
kind: PersistentVolumeClaimList
items:
  - metadata:
      name: data-postgres-0
      namespace: shop
      uid: f26893fa-ab0e-49e2-b583-695310acc7d8
      resourceVersion: "280"
      creationTimestamp: 2026-12-29T22:27:43Z
      annotations:
        pv.kubernetes.io/bind-completed: yes
      finalizers:
        - kubernetes.io/pvc-protection
    spec:
      accessModes:
        - ReadWriteOnce
      resources:
        requests:
          storage: 20Gi
      volumeName: pvc-7943f314-3b11-4f94-bece-44c5027f0785
      storageClassName: ebs.csi.aws.com
      volumeMode: Filesystem
    status:
      phase: Bound
      accessModes:
        - ReadWriteOnce
      capacity:
        storage: 20Gi
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachmentList
items:
  - metadata:
      name: csi-3b1f8d1cf096ec01aae525b27674282af369f2802636c7f0ba9bb29b3c1601b1
      uid: 4c547544-dbfe-461e-94e3-d721947d12ce
      resourceVersion: "299"
      creationTimestamp: 2026-12-29T22:27:46Z
      finalizers:
        - external-attacher/ebs-csi-aws-com
    spec:
      attacher: ebs.csi.aws.com
      source:
        persistentVolumeName: pvc-7943f314-3b11-4f94-bece-44c5027f0785
      nodeName: worker-2
    status:
      attached: true
---
apiVersion: storage.k8s.io/v1
kind: StorageClassList
items:
  - metadata:
      name: ebs.csi.aws.com
      uid: 121fcfc1-c9f6-48aa-96af-40b162164942
      resourceVersion: "230"
      creationTimestamp: 2026-12-29T22:27:43Z
    provisioner: ebs.csi.aws.com
    reclaimPolicy: Delete
    volumeBindingMode: Immediate
---
apiVersion: storage.k8s.io/v1
kind: CSIDriverList
items:
  - metadata:
      name: ebs.csi.aws.com
      uid: 042e16eb-8cec-42f8-bbe4-da5f69d56570
      resourceVersion: "223"
      creationTimestamp: 2026-12-29T22:27:43Z
    spec:
      attachRequired: true
      podInfoOnMount: false
      volumeLifecycleModes:
        - Persistent
      storageCapacity: false
      fsGroupPolicy: ReadWriteOnceWithFSType
      requiresRepublish: false
      seLinuxMount: false
---
apiVersion: storage.k8s.io/v1
kind: CSINodeList
items: []
---
apiVersion: apps/v1
kind: DeploymentList
items: []
---
apiVersion: apps/v1
kind: ReplicaSetList
items: []
---
apiVersion: apps/v1
kind: StatefulSetList
items:
  - metadata:
      name: postgres
      namespace: shop
      uid: dedd8399-43ec-4db0-88f6-64e85a11e778
      resourceVersion: "356"
      generation: 1
      creationTimestamp: 2026-12-29T22:27:46Z
    spec:
      replicas: 1
      selector:
        matchLabels:
          app: postgres
      template:
        metadata:
          labels:
            app: postgres
        spec:
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: data-postgres-0
          containers:
            - name: postgres
              image: registry.example/postgres:1.0
              resources: {}
              volumeMounts:
                - name: data
                  mountPath: /data
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
              imagePullPolicy: IfNotPresent
          restartPolicy: Always
          terminationGracePeriodSeconds: 5
          dnsPolicy: ClusterFirst
          nodeSelector:
            pool: worker
          securityContext: {}
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 100
                  preference:
                    matchExpressions:
                      - key: kubernetes.io/hostname
                        operator: In
                        values:
                          - worker-2
          schedulerName: default-scheduler
      serviceName: ""
      podManagementPolicy: OrderedReady
      updateStrategy:
        type: RollingUpdate
        rollingUpdate:
          partition: 0
      revisionHistoryLimit: 10
      persistentVolumeClaimRetentionPolicy:
        whenDeleted: Retain
        whenScaled: Retain
    status:
      observedGeneration: 1
      replicas: 1
      currentRevision: postgres-7f9544d957
      updateRevision: postgres-7f9544d957
      collisionCount: 0
      availableReplicas: 0
---
apiVersion: apps/v1
kind: DaemonSetList
items: []
---
apiVersion: batch/v1
kind: JobList
items: []
---
apiVersion: policy/v1
kind: PodDisruptionBudgetList
items: []
---
apiVersion: apiregistration.k8s.io/v1
kind: APIServiceList
items: []
---
apiVersion: coordination.k8s.io/v1
kind: LeaseList
items: []
---
apiVersion: batch/v1
kind: CronJobList
items: []
---
apiVersion: v1
kind: ServiceList
items:
  - metadata:
      name: kubernetes
      namespace: default
      uid: c46e6aed-1b29-42f1-abc2-1efb3e067e2e
      resourceVersion: "197"
      creationTimestamp: 2026-12-29T22:27:42Z
      labels:
        component: apiserver
        provider: kubernetes
    spec:
      ports:
        - name: https
          protocol: TCP
          port: 443
          targetPort: 31965
      clusterIP: 10.96.0.1
      clusterIPs:
        - 10.96.0.1
      type: ClusterIP
      sessionAffinity: None
      ipFamilies:
        - IPv4
      ipFamilyPolicy: SingleStack
      internalTrafficPolicy: Cluster
    status:
      loadBalancer: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfigurationList
items: []
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfigurationList
items: []
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequestList
items: []
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinitionList
items:
  - metadata:
      name: baremetalhosts.metal3.io
      uid: ae39486e-a860-423c-b7f7-09ed0eba30f1
      resourceVersion: "225"
      generation: 1
      creationTimestamp: 2026-12-29T22:27:43Z
    spec:
      group: metal3.io
      names:
        plural: baremetalhosts
        singular: baremetalhost
        kind: BareMetalHost
        listKind: BareMetalHostList
      scope: Namespaced
      versions:
        - name: v1alpha1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              x-kubernetes-preserve-unknown-fields: true
      conversion:
        strategy: None
    status:
      conditions:
        - type: NamesAccepted
          status: "True"
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: NoConflicts
          message: no conflicts found
        - type: Established
          status: "True"
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: InitialNamesAccepted
          message: the initial names have been accepted
      acceptedNames:
        plural: baremetalhosts
        singular: baremetalhost
        kind: BareMetalHost
        listKind: BareMetalHostList
      storedVersions:
        - v1alpha1
  - metadata:
      name: machines.machine.openshift.io
      uid: 4556820f-4b3d-46f5-a672-48b2b1804f92
      resourceVersion: "233"
      generation: 1
      creationTimestamp: 2026-12-29T22:27:43Z
    spec:
      group: machine.openshift.io
      names:
        plural: machines
        singular: machine
        kind: Machine
        listKind: MachineList
      scope: Namespaced
      versions:
        - name: v1beta1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              x-kubernetes-preserve-unknown-fields: true
      conversion:
        strategy: None
    status:
      conditions:
        - type: NamesAccepted
          status: "True"
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: NoConflicts
          message: no conflicts found
        - type: Established
          status: "True"
          lastTransitionTime: 2026-12-29T22:27:43Z
          reason: InitialNamesAccepted
          message: the initial names have been accepted
      acceptedNames:
        plural: machines
        singular: machine
        kind: Machine
        listKind: MachineList
      storedVersions:
        - v1beta1
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineList
items:
  - apiVersion: machine.openshift.io/v1beta1
    kind: Machine
    metadata:
      annotations:
        metal3.io/BareMetalHost: openshift-machine-api/blade-1
      creationTimestamp: 2026-12-29T22:27:45Z
      generation: 1
      name: rack-a-metal-1
      namespace: openshift-machine-api
      resourceVersion: "259"
      uid: 81eabcab-5763-4fdc-bba2-9d6164deec92
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-1/ac157bef-e974-40e4-90ef-c205f38b5f7d
    status:
      nodeRef:
        kind: Node
        name: metal-1
      phase: Running
  - apiVersion: machine.openshift.io/v1beta1
    kind: Machine
    metadata:
      annotations:
        metal3.io/BareMetalHost: openshift-machine-api/blade-2
      creationTimestamp: 2026-12-29T22:27:45Z
      generation: 1
      name: rack-a-metal-2
      namespace: openshift-machine-api
      resourceVersion: "256"
      uid: d5ee4042-9cc3-4dde-84f7-c035a83222e1
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-2/4ea04ade-a102-48c9-a991-59bf8dc160a3
    status:
      nodeRef:
        kind: Node
        name: metal-2
      phase: Running
---
apiVersion: cluster.x-k8s.io/v1
kind: MachineList
items: []
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHostList
items:
  - apiVersion: metal3.io/v1alpha1
    kind: BareMetalHost
    metadata:
      creationTimestamp: 2026-12-29T22:27:45Z
      generation: 1
      name: blade-1
      namespace: openshift-machine-api
      resourceVersion: "253"
      uid: ac157bef-e974-40e4-90ef-c205f38b5f7d
    spec:
      consumerRef:
        apiVersion: machine.openshift.io/v1beta1
        kind: Machine
        name: rack-a-metal-1
        namespace: openshift-machine-api
      online: true
    status:
      poweredOn: true
      provisioning:
        state: provisioned
  - apiVersion: metal3.io/v1alpha1
    kind: BareMetalHost
    metadata:
      creationTimestamp: 2026-12-29T22:27:45Z
      generation: 1
      name: blade-2
      namespace: openshift-machine-api
      resourceVersion: "255"
      uid: 4ea04ade-a102-48c9-a991-59bf8dc160a3
    spec:
      consumerRef:
        apiVersion: machine.openshift.io/v1beta1
        kind: Machine
        name: rack-a-metal-2
        namespace: openshift-machine-api
      online: true
    status:
      poweredOn: true
      provisioning:
        state: provisioned
---
apiVersion: karpenter.sh/v1
kind: NodeClaimList
items: []
